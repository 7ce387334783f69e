package dev.sluice.mysql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.ColumnLimits;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Names and values as SQL, for a {@link MySqlConnection}. */
public final class SqlText {
  private static final long MICROS_A_DAY = 86_400_000_000L;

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
    byte[] utf8 = text.getBytes(UTF_8);
    Buffer out = new Buffer(utf8.length + 2);
    addString(utf8, 0, utf8.length, out);
    return new String(out.array(), 0, out.size(), UTF_8);
  }

  /** The type of the cells that hold every value of a column. */
  public static Type cellType(SqlColumn column) {
    return column.type().family() == SqlType.Family.TIME
        ? Types.StringType.get()
        : column.lakeType();
  }

  /** Whether {@link #addValue} writes such cells as numbers or strings, and not in hexadecimal. */
  static boolean isWrittenAsText(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG, DECIMAL, FLOAT, DOUBLE, DATE, TIMESTAMP, STRING -> true;
      default -> false;
    };
  }

  /** Adds a cell that the column's {@link ColumnLimits} allow, in UTF-8. */
  public static void addValue(SqlColumn column, Type type, byte[] data, int cell, Buffer out) {
    if (Cells.isNull(data, cell)) {
      Ascii.add("NULL", out);
      return;
    }
    switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG -> Ascii.addLong(Cells.number(data, cell), out);
      case DECIMAL -> {
        if (Cells.isNumber(type)) {
          Ascii.addDecimal(Cells.number(data, cell), ((Types.DecimalType) type).scale(), out);
        } else {
          Ascii.add(ValueText.ofCell(type, data, cell), out);
        }
      }
      // With an exponent it is read as a double, and a float equals only its own widened value.
      case FLOAT, DOUBLE -> {
        String number =
            ValueText.of(((Number) requireNonNull(Records.read(type, data, cell))).doubleValue());
        Ascii.add(number.contains("E") ? number : number + "E0", out);
      }
      case DATE -> addMoment(Cells.number(data, cell), 0, out);
      case TIMESTAMP -> {
        long micros = Cells.number(data, cell);
        addMoment(Math.floorDiv(micros, MICROS_A_DAY), Math.floorMod(micros, MICROS_A_DAY), out);
      }
      case STRING -> {
        if (column.type().family() == SqlType.Family.DECIMAL) {
          Ascii.add(new BigDecimal(ColumnLimits.text(data, cell)).toPlainString(), out);
        } else {
          addString(data, Cells.payload(data, cell), Cells.end(data, cell), out);
        }
      }
      default -> {
        Ascii.add("x'", out);
        Ascii.addHex(data, Cells.payload(data, cell), Cells.end(data, cell), out);
        out.add('\'');
      }
    }
  }

  private static void addMoment(long day, long micros, Buffer out) {
    if (!Ascii.isPlainDate(day)) {
      throw new IllegalArgumentException("MySQL has no day " + day);
    }
    out.add('\'');
    out.resize(Ascii.putDate(day, out.ensure(Ascii.ROOM), out.size()));
    if (micros > 0) {
      out.add(' ');
      Ascii.addTime(micros, 6, 6, out);
    }
    out.add('\'');
  }

  private static void addString(byte[] utf8, int from, int to, Buffer out) {
    out.add('\'');
    int copied = from;
    for (int at = from; at < to; at++) {
      byte next = utf8[at];
      if (next == '\'' || next == '\\' || next == 0) {
        out.add(utf8, copied, at - copied);
        out.add(next == '\'' ? '\'' : '\\');
        out.add(next == 0 ? '0' : next);
        copied = at + 1;
      }
    }
    out.add(utf8, copied, to - copied);
    out.add('\'');
  }

  /** Adds the start of the next of a row's conditions, up to the value. */
  public static void addEquals(SqlColumn column, boolean first, Buffer out) {
    byte[] start = ((first ? "" : " AND ") + name(column.name()) + " = ").getBytes(UTF_8);
    out.add(start, 0, start.length);
  }
}
