/** Servers and Sluice itself as processes that a test starts, and may kill. */
@NullMarked
package dev.sluice.testkit.process;

import org.jspecify.annotations.NullMarked;
