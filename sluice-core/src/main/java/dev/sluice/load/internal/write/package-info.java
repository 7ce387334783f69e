/** The last stages of a load: surviving rows become Parquet files, which are then read back. */
@NullMarked
package dev.sluice.load.internal.write;

import org.jspecify.annotations.NullMarked;
