package dev.sluice.mysql.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.ColumnLimits;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Names and values as SQL, for a {@link MySqlConnection}. */
public final class SqlText {
  private SqlText() {}

  public static String name(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  /** With commas between. */
  public static String names(List<SqlColumn> columns) {
    return columns.stream().map(column -> name(column.name())).collect(Collectors.joining(", "));
  }

  /** Selects a column as the server's own text, or as its bytes, which the driver leaves alone. */
  public static String selected(SqlColumn column) {
    String name = name(column.name());
    return switch (column.type().family()) {
      // A FLOAT alone is shown with only six digits.
      case FLOAT, DOUBLE -> "CAST(" + name + " + 0E0 AS CHAR)";
      case BIT -> "CAST(" + name + " + 0 AS CHAR)";
      default ->
          column.lakeType() instanceof Types.BinaryType
              ? "CAST(" + name + " AS BINARY)"
              : "CAST(" + name + " AS CHAR)";
    };
  }

  public static String string(String text) {
    return '\'' + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + '\'';
  }

  /** The type of the cells that hold every value of a column. */
  public static Type cellType(SqlColumn column) {
    return column.type().family() == SqlType.Family.TIME
        ? Types.StringType.get()
        : column.lakeType();
  }

  /** Whether {@link #value} writes such cells as numbers or strings, and not in hexadecimal. */
  static boolean isWrittenAsText(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG, DECIMAL, FLOAT, DOUBLE, DATE, TIMESTAMP, STRING -> true;
      default -> false;
    };
  }

  /** A cell that the column's {@link ColumnLimits} allow. */
  public static String value(SqlColumn column, Type type, byte[] data, int cell) {
    if (Cells.isNull(data, cell)) {
      return "NULL";
    }
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG -> Long.toString(Cells.number(data, cell));
      case DECIMAL -> ValueText.ofCell(type, data, cell);
      // With an exponent it is read as a double, and a float equals only its own widened value.
      case FLOAT, DOUBLE -> {
        String number =
            ValueText.of(((Number) requireNonNull(Records.read(type, data, cell))).doubleValue());
        yield number.contains("E") ? number : number + "E0";
      }
      case DATE, TIMESTAMP ->
          '\'' + ValueText.ofCell(type, data, cell).replace('T', ' ').replace("Z", "") + '\'';
      case STRING ->
          column.type().family() == SqlType.Family.DECIMAL
              ? new BigDecimal(ColumnLimits.text(data, cell)).toPlainString()
              : string(ColumnLimits.text(data, cell));
      default ->
          "x'"
              + HexFormat.of().formatHex(data, Cells.payload(data, cell), Cells.end(data, cell))
              + '\'';
    };
  }
}
