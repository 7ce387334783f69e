package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.Row;
import dev.sluice.cdc.ValueDecoder;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.Utf8;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.postgres.TextValues;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads one column's values, which come as the server prints them or in their binary form. */
final class ColumnValues implements ValueDecoder {
  /** The {@linkplain Row#form forms}. */
  static final int TEXT = 0;

  static final int BINARY = 1;

  private final Type type;
  private final boolean string;
  private final ValueText.@Nullable BytesParser parser;
  private final @Nullable BinaryForm binary;

  ColumnValues(PostgresTable table, int column, Type type) {
    this.type = type;
    this.string = type instanceof Types.StringType;
    this.parser = string || type.isListType() ? null : ValueText.bytesParser(type);
    this.binary = table.binaryForm(column);
  }

  @Override
  public void addCell(Row row, int column, Buffer out) {
    byte[] data = row.data();
    int from = row.from(column);
    int to = row.to(column);
    boolean added;
    if (row.form(column) == BINARY) {
      added = !string && requireNonNull(binary).addCell(type, data, from, to, out);
    } else if (string) {
      if (!Utf8.isValid(data, from, to)) {
        throw new SluiceException(
            ErrorCode.BAD_ROW, "it has bytes that are no characters of UTF-8. Mend the value");
      }
      Cells.addBytes(out, data, from, to - from);
      added = true;
    } else {
      added = parser != null && to > from && parser.add(data, from, to, out);
    }
    if (!added) {
      addUnusual(text(row, column), out);
    }
  }

  /** Such as a list, or a date before Christ. */
  private void addUnusual(String text, Buffer out) {
    Object value = TextValues.parse(type, text);
    try {
      Records.add(out, type, value);
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(
          "Iceberg's %s cannot hold %s".formatted(type, ValueText.quote(text)), e);
    }
  }

  @Override
  public String text(Row row, int column) {
    return row.form(column) == BINARY
        ? requireNonNull(binary).text(row.data(), row.from(column), row.to(column))
        : row.utf8(column);
  }
}
