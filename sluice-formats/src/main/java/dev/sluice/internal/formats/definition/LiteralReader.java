package dev.sluice.internal.formats.definition;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Utf8;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.internal.mysql.CharacterSets;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.postgres.PostgresTypes;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneId;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns SQL's literals into the cells of one column. For one thread. */
public final class LiteralReader {
  private static final Pattern PARTLY_ZERO =
      Pattern.compile("(?s)0000-.*|\\d{4}-(00-|\\d\\d-00).*");
  private static final int LONGEST_NUMBER = 400;

  private final Type type;
  private final SqlType source;
  private final String columnCharset;
  private final Setting setting;
  private final ValueParser parser;
  private final boolean bytes;
  private final boolean string;
  private final boolean bits;
  private final boolean postgres;

  /** Whether a plain string is in UTF-8, as it mostly is. */
  private final boolean utf8;

  /**
   * What the values mean, beside their column.
   *
   * @param charset of strings. With {@code binary} they are in that of their column.
   * @param recoded whether the file was turned into UTF-8, which no raw bytes survive
   * @param zone of times with no offset
   */
  public record Setting(
      String charset,
      boolean recoded,
      @Nullable ZoneId zone,
      boolean zeroDatesAsNull,
      SqlDialect dialect) {}

  /** The column is the one that the values come from, if it is known. */
  public LiteralReader(Type type, @Nullable SqlColumn column, Setting setting) {
    this.type = type;
    this.source = column == null ? new SqlType("", List.of(), false) : column.type();
    this.columnCharset = column == null || !hasCharset(column) ? "" : column.collation().charset();
    this.setting = setting;
    this.parser =
        type.isPrimitiveType()
            ? ValueParsers.of(type, Spelling.ANY, setting.zone())
            : (text, from, to, row) -> false;
    this.bytes = type instanceof Types.BinaryType || type instanceof Types.FixedType;
    this.string = type instanceof Types.StringType;
    this.bits = source.family() == SqlType.Family.BIT;
    this.utf8 = CharacterSets.isUtf8(setting.charset());
    this.postgres =
        setting.dialect() == SqlDialect.POSTGRES
            || (setting.dialect() == SqlDialect.UNSTATED
                && source.family() == SqlType.Family.FOREIGN);
  }

  private static boolean hasCharset(SqlColumn column) {
    return (column.isText() || column.type().hasLabels())
        && !column.collation().charset().equals("binary");
  }

  /**
   * Adds the cell of a value that is neither NULL nor DEFAULT, and lies in a padded array.
   * Otherwise it completes "the value ...", with the cure.
   */
  public @Nullable String add(Literal kind, byte[] data, int from, int to, Buffer out) {
    if (kind == Literal.EXPRESSION) {
      return "is an expression, which only a server can compute. Load a dump of the table, not the"
          + " script that filled it";
    } else if (kind == Literal.BOOLEAN) {
      return string && (postgres || source.name().isEmpty())
          ? parse(data[from] == '1' ? "true" : "false", out)
          : add(Literal.NUMBER, data, from, to, out);
    } else if (bytes && (!postgres || kind == Literal.DIGITS)) {
      return addBytes(kind, data, from, to, out);
    } else if (bytes || (postgres && type.isListType())) {
      return PostgresLiterals.add(type, data, from, to, out) ? null : noEqual();
    } else if (kind != Literal.NUMBER && (bits || (kind == Literal.DIGITS && isNumeric()))) {
      return to - from > 2 * Long.BYTES
          ? misfit()
          : parse(new BigInteger(1, data, from, to - from).toString(), out);
    } else if (string) {
      return kind == Literal.NUMBER
          ? addNumberAsText(new String(data, from, to - from, ISO_8859_1), out)
          : addText(kind, data, from, to, out);
    }
    return from < to && parser.parse(data, from, to, out) ? null : addUnusual(data, from, to, out);
  }

  private boolean isNumeric() {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG, DECIMAL, FLOAT, DOUBLE -> true;
      default -> false;
    };
  }

  private @Nullable String addBytes(Literal kind, byte[] data, int from, int to, Buffer out) {
    if (setting.recoded() && kind != Literal.DIGITS && !isAscii(data, from, to)) {
      return "is raw bytes, which have not survived the change of encoding. Dump the table again"
          + " with --hex-blob";
    } else if (type instanceof Types.FixedType fixed && fixed.length() != to - from) {
      return "is not the %d bytes of %s. Mend the value".formatted(fixed.length(), type);
    }
    Cells.addBytes(out, data, from, to - from);
    return null;
  }

  private @Nullable String addText(Literal kind, byte[] data, int from, int to, Buffer out) {
    if (utf8 && kind == Literal.STRING && Utf8.isValid(data, from, to)) {
      Cells.addBytes(out, data, from, to - from);
      return null;
    }
    return addOtherText(kind, data, from, to, out);
  }

  private @Nullable String addOtherText(Literal kind, byte[] data, int from, int to, Buffer out) {
    boolean asStored =
        kind == Literal.BYTES
            || kind == Literal.DIGITS
            || (kind == Literal.STRING && setting.charset().equals("binary"));
    String charset = asStored ? columnCharset : kind == Literal.UNICODE ? "" : setting.charset();
    if (CharacterSets.isUtf8(charset)
        ? Utf8.isValid(data, from, to)
        : !CharacterSets.isWide(charset) && isAscii(data, from, to)) {
      Cells.addBytes(out, data, from, to - from);
      return null;
    } else if (asStored
        && kind == Literal.STRING
        && Utf8.isValid(data, from, to)
        && !CharacterSets.isWide(charset)) {
      // Dumpling says SET NAMES binary and writes UTF-8. mydumper says the same and means it.
      return "could be UTF-8, or %s as its column is. Name the file's --encoding"
          .formatted(charset);
    }
    String text = CharacterSets.decode(charset, data, from, to);
    if (text == null) {
      return "cannot be read as %s. Name the file's --encoding, or dump the table again as utf8mb4"
          .formatted(charset.isEmpty() ? "UTF-8" : charset);
    }
    Cells.addBytes(out, text.getBytes(UTF_8));
    return null;
  }

  private static boolean isAscii(byte[] data, int from, int to) {
    for (int at = from; at < to; at++) {
      if (data[at] < 0) {
        return false;
      }
    }
    return true;
  }

  /** In an ENUM a number counts the labels, and in a SET its bits choose among them. */
  private @Nullable String addNumberAsText(String written, Buffer out) {
    if (source.hasLabels()) {
      String labels = written.matches("\\d{1,18}") ? source.labels(Long.parseLong(written)) : null;
      if (labels != null) {
        return parse(labels, out);
      }
      return source.family() == SqlType.Family.ENUM
          ? "is the number of none of the column's labels. Mend the value"
          : "chooses labels that the column lacks. Mend the value";
    }
    return parse(
        written.length() <= LONGEST_NUMBER && written.matches("[-+]?\\d*\\.?\\d+")
            ? new BigDecimal(written).toPlainString()
            : written,
        out);
  }

  private @Nullable String addUnusual(byte[] data, int from, int to, Buffer out) {
    if (to - from > LONGEST_NUMBER) {
      return misfit();
    } else if (postgres && PostgresLiterals.add(type, data, from, to, out)) {
      return null;
    }
    String written = new String(data, from, to - from, ISO_8859_1);
    boolean dated =
        type.typeId() == Type.TypeID.DATE
            || type.typeId() == Type.TypeID.TIMESTAMP
            || type.typeId() == Type.TypeID.TIMESTAMP_NANO;
    if (dated && MySqlDates.isZero(data, from, to)) {
      if (!setting.zeroDatesAsNull()) {
        return "is on no calendar. To store such dates as NULL, say --zero-dates null";
      }
      Cells.addNull(out);
      return null;
    } else if ((dated && PARTLY_ZERO.matcher(written).matches())
        || (postgres && written.matches("-?infinity|NaN|-?Infinity"))
        || (type instanceof Types.TimeType && written.matches("-?\\d+:\\d\\d:\\d\\d(\\.\\d+)?"))) {
      return noEqual();
    } else if (dated && !setting.dialect().isStandard()) {
      String usual = MySqlDates.usual(written, type.typeId() != Type.TypeID.DATE);
      return usual == null ? misfit() : parse(usual, out);
    }
    return isApproximate() && written.matches("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?")
        ? addNearest(written, out)
        : misfit();
  }

  /** The column that the number comes from could hold nothing nearer either. */
  private @Nullable String addNearest(String written, Buffer out) {
    boolean sqlite = setting.dialect() == SqlDialect.SQLITE;
    if (setting.dialect() == SqlDialect.UNSTATED && source.family() == SqlType.Family.FLOAT) {
      return "has more digits than MySQL's FLOAT keeps, and nothing shows whose SQL this is. Say"
          + " --dialect mysql to round it, or --dialect postgres to read FLOAT as a double";
    } else if (sqlite && written.matches("[-+]?\\d+")) {
      // SQLite holds a whole number exactly, even among fractions.
      return noEqual();
    }
    Number nearest =
        type instanceof Types.FloatType
            ? (Number) Float.parseFloat(written)
            : (Number) Double.parseDouble(written);
    // SQLite writes an infinity as 1e999.
    if (nearest.doubleValue() == 0 || (Double.isInfinite(nearest.doubleValue()) && !sqlite)) {
      return misfit();
    }
    Values.add(out, type, nearest);
    return null;
  }

  private boolean isApproximate() {
    return setting.dialect() == SqlDialect.SQLITE
        ? type instanceof Types.DoubleType
        : PostgresTypes.isFloat(type) && type.equals(source.lakeType());
  }

  private String noEqual() {
    return "has no equal in %s. To keep it as text, load this table with --table, and make the column a string with --schema"
        .formatted(CommonTypes.describe(type));
  }

  private @Nullable String parse(String text, Buffer out) {
    return parser.parse(text, out) ? null : misfit();
  }

  private String misfit() {
    return "does not fit %s, which takes %s. Mend the value"
        .formatted(CommonTypes.describe(type), ValueParsers.takes(type));
  }
}
