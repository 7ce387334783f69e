package dev.sluice.internal.parquet;

import dev.sluice.internal.row.Storage;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;

/** A primitive column, or a primitive part of a nested one, as it is written to Parquet. */
record ParquetColumn(NestedField field, Storage storage, ColumnDescriptor descriptor) {
  boolean isFloatingPoint() {
    return storage == Storage.FLOAT || storage == Storage.DOUBLE;
  }

  /** Shapes have no order, and so no bounds. */
  boolean isOrdered() {
    return !(field.type() instanceof Types.GeometryType
        || field.type() instanceof Types.GeographyType);
  }

  /** Whether it is inside a list or a map. */
  boolean isRepeated() {
    return descriptor.getMaxRepetitionLevel() > 0;
  }
}
