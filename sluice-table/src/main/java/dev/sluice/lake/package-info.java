/** The Iceberg catalog that Sluice reads and writes. */
@NullMarked
package dev.sluice.lake;

import org.jspecify.annotations.NullMarked;
