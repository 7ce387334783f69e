/** How {@code --memory} is divided, before the JVM starts and within it. */
@NullMarked
package dev.sluice.cli.internal.memory;

import org.jspecify.annotations.NullMarked;
