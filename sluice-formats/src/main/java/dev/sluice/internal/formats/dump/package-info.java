/** SQL dumps. */
@NullMarked
package dev.sluice.internal.formats.dump;

import org.jspecify.annotations.NullMarked;
