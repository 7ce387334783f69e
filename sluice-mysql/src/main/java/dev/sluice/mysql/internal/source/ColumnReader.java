package dev.sluice.mysql.internal.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cdc.Oversized;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.mysql.SqlType.Family;
import dev.sluice.mysql.internal.SqlText;
import io.debezium.connector.binlog.event.BinlogDateTimeValue;
import io.debezium.connector.binlog.event.BinlogDateValue;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads one column's values from a query or from the log, and gives the same for both. */
final class ColumnReader {
  private final Column column;
  private final SqlType type;
  private final Family family;
  private final Texts texts;
  private final boolean zeroDatesAsNull;
  private final boolean beyondLong;
  private final int fixedLength;

  ColumnReader(MySqlTable table, Column column, Texts texts) {
    this.column = column;
    this.type = column.type();
    this.family = type.family();
    this.texts = texts;
    this.zeroDatesAsNull = table.zeroDatesAsNull();
    this.beyondLong = type.lakeType() instanceof Types.DecimalType;
    this.fixedLength = type.name().equals("binary") ? type.number(0) : 0;
  }

  /**
   * What to select for {@link #fromQuery}. The driver would round floats, and refuse some dates.
   */
  String expression() {
    String name = SqlText.name(column.name());
    return switch (family) {
      case BYTES, JSON, UNKNOWN, FOREIGN -> name;
      // Text must come unconverted, as in the log. A cast alone makes NULL of a very long value.
      case TEXT ->
          column.charset().startsWith("utf8")
              ? name
              : "COALESCE(CAST(%s AS BINARY), %1$s)".formatted(name);
      case BIT, ENUM, SET -> "CONCAT(CAST(" + name + " AS UNSIGNED))";
      // MySQL cuts digits off a double that it turns into text within a query.
      case FLOAT, DOUBLE -> name + " * 1e0";
      case INTEGER, YEAR, DECIMAL, DATE, TIME, DATETIME, TIMESTAMP, UUID, INET ->
          "CONCAT(" + name + ")";
    };
  }

  /** The value of {@link #expression} as the server sent it. */
  byte @Nullable [] selected(ResultSet row, int index) throws SQLException {
    if (family != Family.FLOAT && family != Family.DOUBLE && family != Family.JSON) {
      return row.getBytes(index);
    }
    String text = row.getString(index);
    return text == null ? null : text.getBytes(UTF_8);
  }

  /** SQL that compares with the column as the selected value does. */
  String literal(byte[] selected) {
    String hex = "x'" + HexFormat.of().formatHex(selected) + "'";
    return switch (family) {
      case TEXT ->
          "CONVERT(%s USING %s) COLLATE %s"
              .formatted(hex, SqlText.name(column.charset()), SqlText.name(column.collation()));
      case BYTES, JSON, UNKNOWN, FOREIGN -> hex;
      case INTEGER, YEAR, BIT, DECIMAL, ENUM, SET ->
          new BigDecimal(new String(selected, UTF_8)).toPlainString();
      case FLOAT, DOUBLE -> Double.parseDouble(new String(selected, UTF_8)) + "";
      case DATE, TIME, DATETIME, TIMESTAMP, UUID, INET -> "_utf8mb4 " + hex;
    };
  }

  @Nullable Object fromQuery(byte[] bytes) throws SQLException {
    return switch (family) {
      case TEXT -> texts.decode(column.charset(), bytes);
      case BYTES, UNKNOWN, FOREIGN -> bytes;
      case JSON, UUID, INET -> texts.decode("utf8mb4", bytes);
      case INTEGER, YEAR, BIT ->
          beyondLong ? new BigDecimal(ascii(bytes)) : (Object) Long.parseLong(ascii(bytes));
      case DECIMAL -> new BigDecimal(ascii(bytes));
      case FLOAT -> (float) Double.parseDouble(ascii(bytes));
      case DOUBLE -> Double.parseDouble(ascii(bytes));
      case DATE, DATETIME, TIMESTAMP -> date(DateParts.parse(ascii(bytes)));
      case TIME -> time(ascii(bytes));
      case ENUM, SET -> labels(Long.parseUnsignedLong(ascii(bytes)));
    };
  }

  private static String ascii(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  private static Duration time(String text) {
    String[] parts = text.replace("-", "").split("[:.]", -1);
    Duration size =
        Duration.ofHours(Integer.parseInt(parts[0]))
            .plusMinutes(Integer.parseInt(parts[1]))
            .plusSeconds(Integer.parseInt(parts[2]))
            .plusNanos(parts.length > 3 ? DateParts.micros(parts[3]) * 1000L : 0);
    return text.startsWith("-") ? size.negated() : size;
  }

  /**
   * Takes what Debezium's row deserializers give.
   *
   * @param logged the column's type at that place of the log, which may be narrower than now
   */
  @Nullable Object fromLog(SqlType logged, Object value) throws SQLException {
    if (value instanceof Oversized) {
      return value;
    }
    return switch (family) {
      case TEXT -> texts.decode(column.charset(), (byte[]) value);
      case BYTES, UNKNOWN, FOREIGN -> padded(value, fixedLength);
      case JSON -> BinaryJson.toText((byte[]) value);
      case UUID -> uuid(ByteBuffer.wrap(padded(value, 16)));
      case INET -> texts.address(type.name(), padded(value, type.name().equals("inet4") ? 4 : 16));
      case INTEGER ->
          whole(
              ((Number) value).longValue()
                  & (type.unsigned() ? -1L >>> (Long.SIZE - logged.integerBits()) : -1L));
      case YEAR -> ((Year) value).getValue() == 1900 ? 0L : (long) ((Year) value).getValue();
      case BIT -> whole(((BitSet) value).isEmpty() ? 0 : ((BitSet) value).toLongArray()[0]);
      case DECIMAL -> ((BigDecimal) value).setScale(type.number(1));
      case FLOAT, DOUBLE -> value;
      case DATE, DATETIME, TIMESTAMP -> date(parts(value));
      case TIME -> Duration.of(micros(((Duration) value).toNanos()), ChronoUnit.MICROS);
      case ENUM, SET -> labels(((Number) value).longValue());
    };
  }

  /** The log leaves out the zeros at the end of a value of fixed length. */
  private static byte[] padded(Object value, int length) {
    byte[] bytes = (byte[]) value;
    return bytes.length < length ? Arrays.copyOf(bytes, length) : bytes;
  }

  private static String uuid(ByteBuffer bytes) {
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }

  private Object whole(long bits) {
    return beyondLong ? new BigDecimal(Long.toUnsignedString(bits)) : (Object) bits;
  }

  /** Debezium gets its nanoseconds by a division of doubles, which can fall one short. */
  private static long micros(long nanos) {
    return Math.floorDiv(nanos + 500, 1000);
  }

  private static DateParts parts(Object value) {
    if (value instanceof BinlogDateTimeValue odd) {
      return new DateParts(
          odd.getYear(),
          odd.getMonth(),
          odd.getDay(),
          odd.getHour(),
          odd.getMinute(),
          odd.getSecond(),
          (int) micros(odd.getNanos()));
    } else if (value instanceof BinlogDateValue odd) {
      return new DateParts(odd.getYear(), odd.getMonth(), odd.getDay(), 0, 0, 0, 0);
    }
    LocalDateTime time =
        value instanceof LocalDate day
            ? day.atStartOfDay()
            : value instanceof ZonedDateTime utc ? utc.toLocalDateTime() : (LocalDateTime) value;
    return new DateParts(
        time.getYear(),
        time.getMonthValue(),
        time.getDayOfMonth(),
        time.getHour(),
        time.getMinute(),
        time.getSecond(),
        (int) micros(time.getNano()));
  }

  private @Nullable DateParts date(DateParts parts) {
    return zeroDatesAsNull && parts.equals(DateParts.ZERO) ? null : parts;
  }

  private Object labels(long number) {
    List<String> labels = type.arguments();
    String text;
    if (family == Family.ENUM) {
      text = number == 0 ? "" : labels.get((int) number - 1);
    } else {
      text =
          BitSet.valueOf(new long[] {number}).stream()
              .mapToObj(labels::get)
              .collect(Collectors.joining(","));
    }
    // The log has only numbers, and the catalog shows a character of four bytes as a question mark.
    return text.indexOf('?') >= 0
            && column.charset().matches("utf8mb4|utf16.*|utf32|gb18030|binary")
        ? new LakeValues.Unreadable(
            "the catalog shows the label %s, where a question mark may stand for another character. Make the column a VARCHAR, or give it the character set utf8mb3"
                .formatted(ValueText.quote(text)))
        : text;
  }
}
