/**
 * What Parquet, Avro and ORC share: files that state their columns' types, and the way from their
 * values to a table's cells.
 */
@NullMarked
package dev.sluice.internal.formats.typed;

import org.jspecify.annotations.NullMarked;
