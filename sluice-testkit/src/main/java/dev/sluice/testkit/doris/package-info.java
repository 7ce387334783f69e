/** A test double of Apache Doris. Start at {@link dev.sluice.testkit.doris.DorisDouble}. */
@NullMarked
package dev.sluice.testkit.doris;

import org.jspecify.annotations.NullMarked;
