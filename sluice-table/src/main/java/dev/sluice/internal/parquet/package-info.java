/** Parquet written a column at a time from rows of cells, and read back with the library. */
@NullMarked
package dev.sluice.internal.parquet;

import org.jspecify.annotations.NullMarked;
