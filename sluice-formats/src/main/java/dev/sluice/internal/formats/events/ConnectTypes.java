package dev.sluice.internal.formats.events;

import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.postgres.PostgresTypes;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The Iceberg types that hold the values of Kafka Connect's and Debezium's types exactly. */
final class ConnectTypes {
  static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
  static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";

  static final String CONNECT = "org.apache.kafka.connect.data.";
  static final String TIME = "io.debezium.time.";

  /** PostgreSQL's last date. Debezium puts infinity beyond it, and minus infinity as far back. */
  private static final long LAST_DAY = 2_145_042_905L;

  /** Debezium's infinite timestamps are beyond this, whatever their unit. */
  private static final long LAST_MOMENT = 9_223_372_036_800_000_000L;

  private ConnectTypes() {}

  /**
   * The type for a schema, or null for a struct, an array or a map that stands for nothing simpler.
   * A decimal whose scale varies, or that needs over 38 digits, is a string of its digits.
   *
   * @param base Connect's type in lower case, such as {@code int32}
   * @param name the logical name, or an empty string
   */
  static @Nullable Type of(String base, String name, Map<String, String> parameters) {
    return switch (name) {
      case DECIMAL -> decimal(parameters);
      case VARIABLE_DECIMAL -> Types.StringType.get();
      case "io.debezium.data.Uuid" -> Types.UUIDType.get();
      case CONNECT + "Date", TIME + "Date", TIME + "IsoDate" -> Types.DateType.get();
      case CONNECT + "Time",
          TIME + "Time",
          TIME + "MicroTime",
          TIME + "NanoTime",
          TIME + "IsoTime" ->
          Types.TimeType.get();
      case CONNECT + "Timestamp",
          TIME + "Timestamp",
          TIME + "MicroTimestamp",
          TIME + "NanoTimestamp",
          TIME + "IsoTimestamp" ->
          Types.TimestampType.withoutZone();
      case TIME + "ZonedTimestamp" -> Types.TimestampType.withZone();
      default -> isUnsignedLong(base, parameters) ? Types.DecimalType.of(20, 0) : plain(base);
    };
  }

  /** The type that keeps a value's nanoseconds, or null if the usual one will do. */
  static @Nullable Type withNanoseconds(String name, JsonObject row, int member) {
    String text = row.string(member);
    boolean isFine =
        text != null
            ? TimeParser.isFinerThanMicros(text)
            : !row.isNull(member) && Provenance.digits(row, member, false) % 1000 != 0;
    return switch (name) {
      case TIME + "NanoTimestamp" -> Types.TimestampNanoType.withoutZone();
      case TIME + "IsoTimestamp" -> isFine ? Types.TimestampNanoType.withoutZone() : null;
      case TIME + "ZonedTimestamp" -> isFine ? Types.TimestampNanoType.withZone() : null;
      case TIME + "NanoTime" -> isFine ? Types.LongType.get() : null;
      default -> null;
    };
  }

  private static @Nullable Type plain(String base) {
    return switch (base) {
      case "boolean" -> Types.BooleanType.get();
      case "int8", "int16", "int32" -> Types.IntegerType.get();
      case "int64" -> Types.LongType.get();
      case "float", "float32" -> Types.FloatType.get();
      case "double", "float64" -> Types.DoubleType.get();
      case "string" -> Types.StringType.get();
      case "bytes" -> Types.BinaryType.get();
      default -> null;
    };
  }

  private static Type decimal(Map<String, String> parameters) {
    String precision = parameters.getOrDefault("connect.decimal.precision", "38");
    return PostgresTypes.numeric(Integer.parseInt(precision), scale(parameters));
  }

  /** The scale of the bytes of a {@link #DECIMAL}. */
  static int scale(Map<String, String> parameters) {
    return Integer.parseInt(parameters.getOrDefault("scale", ""));
  }

  /**
   * Whether it is an unsigned BIGINT in a signed long. Only a propagated source type shows that.
   */
  static boolean isUnsignedLong(String base, Map<String, String> parameters) {
    String source =
        parameters.getOrDefault("__debezium.source.column.type", "").toUpperCase(Locale.ROOT);
    return base.equals("int64") && source.startsWith("BIGINT UNSIGNED");
  }

  /** The unit in which a time or a timestamp of this logical name is counted. */
  static TimeUnit unit(String name) {
    if (name.startsWith(TIME + "Micro")) {
      return TimeUnit.MICROSECONDS;
    }
    return name.startsWith(TIME + "Nano") ? TimeUnit.NANOSECONDS : TimeUnit.MILLISECONDS;
  }

  static boolean isInfiniteDate(long days) {
    return days > LAST_DAY || days < -LAST_DAY;
  }

  static boolean isInfiniteTimestamp(long count) {
    return count > LAST_MOMENT || count < -LAST_MOMENT;
  }
}
