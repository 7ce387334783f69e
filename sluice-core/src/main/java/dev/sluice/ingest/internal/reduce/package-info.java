/**
 * Reduces the versions of each key to its last row, in one process and on Flink. That completes
 * updates that leave unchanged values out, as PostgreSQL's do for TOAST.
 */
@NullMarked
package dev.sluice.ingest.internal.reduce;

import org.jspecify.annotations.NullMarked;
