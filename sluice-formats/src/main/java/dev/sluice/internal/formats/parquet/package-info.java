/** Parquet files as input to a load. */
@NullMarked
package dev.sluice.internal.formats.parquet;

import org.jspecify.annotations.NullMarked;
