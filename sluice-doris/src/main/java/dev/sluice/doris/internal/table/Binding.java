package dev.sluice.doris.internal.table;

import org.apache.iceberg.types.Types.NestedField;

/**
 * A delivered column.
 *
 * @param position where the field is in the window's rows
 */
public record Binding(NestedField field, int position, DorisTable.Column column, boolean isKey) {}
