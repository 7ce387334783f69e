/**
 * Iceberg tables with eventful pasts, written and read by Iceberg's own code. Start at {@link
 * dev.sluice.testkit.lake.RandomHistory}.
 */
@NullMarked
package dev.sluice.testkit.lake;

import org.jspecify.annotations.NullMarked;
