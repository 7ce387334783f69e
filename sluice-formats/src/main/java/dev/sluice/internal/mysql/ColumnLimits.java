package dev.sluice.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What a column's type allows beyond the lake's type for it, as a server in strict mode checks. */
public final class ColumnLimits {
  private static final long LAST_TIMESTAMP = (1L << 31) * 1_000_000 - 1;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long MICROS_A_DAY = 86_400_000_000L;

  /** Judges a cell that is not NULL. */
  public interface Limit {
    /** Completes "the value ...", or returns null if it is allowed. */
    @Nullable String check(byte[] data, int cell);
  }

  private ColumnLimits() {}

  /**
   * The limit of a column whose cells have the given type, if it has one.
   *
   * @param onServer whether the server is to store the values. A lake keeps more.
   */
  public static @Nullable Limit of(SqlColumn column, Type cells, boolean onServer) {
    SqlType type = column.type();
    if (!cells.equals(column.lakeType())) {
      return null;
    }
    return switch (type.family()) {
      case INTEGER ->
          type.unsigned()
              ? unsigned(type, cells, type.integerBits())
              // The lake's int and long take just what int and bigint do.
              : type.integerBits() >= Integer.SIZE
                  ? null
                  : between(
                      type, -1L << (type.integerBits() - 1), ~(-1L << (type.integerBits() - 1)));
      case BIT -> unsigned(type, cells, type.number(0));
      case YEAR ->
          unless(
              type,
              "1901 to 2155",
              (data, cell) ->
                  Cells.number(data, cell) == 0
                      || (Cells.number(data, cell) >= 1901 && Cells.number(data, cell) <= 2155));
      case TEXT, BYTES -> length(column, cells instanceof Types.StringType, onServer);
      case ENUM -> {
        // A lax server stores the empty string for a label that it does not know.
        Set<String> labels = Set.copyOf(type.arguments());
        yield unless(
            type,
            "only its labels, as they are written",
            (data, cell) ->
                labels.contains(text(data, cell)) || (!onServer && text(data, cell).isEmpty()));
      }
      case SET ->
          unless(
              type,
              "only its labels, with commas between",
              (data, cell) ->
                  text(data, cell).isEmpty()
                      || type.arguments().containsAll(List.of(text(data, cell).split(",", -1))));
      default -> onServer ? onServer(type, cells) : null;
    };
  }

  private static @Nullable Limit onServer(SqlType type, Type cells) {
    long step = (long) Math.pow(10, 6 - Math.min(6, type.number(0)));
    String places = ", with %d places of seconds".formatted(type.number(0));
    return switch (type.family()) {
      case DECIMAL ->
          !type.unsigned()
              ? null
              : unless(
                  type,
                  "no negative numbers",
                  (data, cell) -> !ValueText.ofCell(cells, data, cell).startsWith("-"));
      case FLOAT, DOUBLE ->
          unless(
              type,
              "finite numbers within its digits and sign",
              (data, cell) -> fits(type, (Number) requireNonNull(Records.read(cells, data, cell))));
      case DATE -> within(type, "the years 1 to 9999", FIRST_DAY, LAST_DAY, 1);
      case DATETIME ->
          within(
              type,
              "the years 1 to 9999" + places,
              FIRST_DAY * MICROS_A_DAY,
              (LAST_DAY + 1) * MICROS_A_DAY - 1,
              step);
      case TIMESTAMP ->
          within(type, "1970 to January 2038" + places, 1_000_000, LAST_TIMESTAMP, step);
      case JSON ->
          unless(
              type,
              "valid JSON",
              (data, cell) -> Json.isValid(data, Cells.payload(data, cell), Cells.end(data, cell)));
      default -> null;
    };
  }

  private static boolean fits(SqlType type, Number value) {
    if (!Double.isFinite(value.doubleValue()) || (type.unsigned() && value.doubleValue() < 0)) {
      return false;
    }
    return type.arguments().size() < 2 || hasDigitsOf(type, new BigDecimal(ValueText.of(value)));
  }

  static boolean hasDigitsOf(SqlType type, BigDecimal number) {
    BigDecimal shortest = number.stripTrailingZeros();
    return number.signum() == 0
        || (shortest.scale() <= type.number(1)
            && (long) shortest.precision() - shortest.scale() <= type.number(0) - type.number(1));
  }

  private interface Test {
    boolean allows(byte[] data, int cell);
  }

  private static Limit unless(SqlType type, String takes, Test test) {
    String reason = misfit(type, takes);
    return (data, cell) -> test.allows(data, cell) ? null : reason;
  }

  static String misfit(SqlType type, String takes) {
    return "does not fit %s, which takes %s. Mend the value".formatted(type, takes);
  }

  private static Limit between(SqlType type, long least, long most) {
    return within(type, least + " to " + most, least, most, 1);
  }

  private static Limit within(SqlType type, String takes, long least, long most, long step) {
    return unless(
        type,
        takes,
        (data, cell) -> {
          long number = Cells.number(data, cell);
          return number >= least && number <= most && number % step == 0;
        });
  }

  private static Limit unsigned(SqlType type, Type cells, int bits) {
    if (bits < Long.SIZE) {
      return between(type, 0, ~(-1L << bits));
    }
    return unless(
        type,
        "0 to " + Long.toUnsignedString(-1),
        (data, cell) -> {
          BigInteger number =
              ((BigDecimal) requireNonNull(Records.read(cells, data, cell))).unscaledValue();
          return number.signum() >= 0 && number.bitLength() <= bits;
        });
  }

  private static Limit length(SqlColumn column, boolean text, boolean onServer) {
    SqlType type = column.type();
    String charset = column.collation().charset();
    boolean counted = type.name().endsWith("char") || type.name().endsWith("binary");
    long most =
        counted ? type.number(0) : type.mostBytes() == 0 ? Long.MAX_VALUE : type.mostBytes();
    // A limit in bytes is on those of the column's own character set, of which each character has
    // one at least.
    boolean characters = text && (counted || !CharacterSets.isUtf8(charset));
    String tooLong = misfit(type, "up to " + most + (characters ? " characters" : " bytes"));
    boolean narrow = onServer && text && !charset.equals("utf8mb4");
    return (data, cell) -> {
      int from = Cells.payload(data, cell);
      int to = Cells.end(data, cell);
      if (to - from > most && (!characters || characters(data, from, to) > most)) {
        return tooLong;
      } else if (onServer && type.name().equals("binary") && to - from < most) {
        return misfit(type, "exactly " + most + " bytes, since it would pad them");
      }
      return narrow && CharacterSets.lacks(charset, text(data, cell))
          ? "has a character that " + charset + " lacks. Mend the value, or make the column utf8mb4"
          : null;
    };
  }

  private static int characters(byte[] utf8, int from, int to) {
    int count = 0;
    for (int at = from; at < to; at++) {
      count += (utf8[at] & 0xC0) == 0x80 ? 0 : 1;
    }
    return count;
  }

  public static String text(byte[] data, int cell) {
    int from = Cells.payload(data, cell);
    return new String(data, from, Cells.end(data, cell) - from, UTF_8);
  }
}
