package dev.sluice.capture.internal.postgres;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** How the server sends a type in binary. Numbers are big-endian, and times count from 2000. */
enum BinaryForm {
  BOOL,
  INT2,
  INT4,
  INT8,
  OID,
  FLOAT4,
  FLOAT8,
  UUID,
  BYTEA,
  DATE,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  NUMERIC;

  private static final VarHandle SHORTS =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final long MICROS_A_DAY = 86_400_000_000L;
  private static final long FIRST_DAY = LocalDate.of(2000, 1, 1).toEpochDay();

  /** Iceberg's last whole year ends here. */
  private static final long END_OF_TIME =
      (LocalDate.of(294_247, 1, 1).toEpochDay() - FIRST_DAY) * MICROS_A_DAY;

  private static final int NEGATIVE = 0x4000;
  private static final int GROUP_DIGITS = 4;
  private static final int LONG_DIGITS = 18;

  /** Null for a type that is read as text. The name is one in {@code pg_catalog}. */
  static @Nullable BinaryForm of(String type) {
    return Arrays.stream(values())
        .filter(form -> form.name().equalsIgnoreCase(type))
        .findFirst()
        .orElse(null);
  }

  static int int16(byte[] data, int at) {
    return (short) SHORTS.get(data, at);
  }

  static int int32(byte[] data, int at) {
    return (int) INTS.get(data, at);
  }

  static long int64(byte[] data, int at) {
    return (long) LONGS.get(data, at);
  }

  /** Returns false, and adds nothing, for a value that must be read from its {@link #text}. */
  boolean addCell(Type type, byte[] data, int from, int to, Buffer out) {
    switch (this) {
      case BOOL -> Cells.addNumber(out, data[from]);
      case INT2 -> Cells.addNumber(out, int16(data, from));
      case INT4 -> Cells.addNumber(out, int32(data, from));
      case INT8 -> Cells.addNumber(out, int64(data, from));
      case OID -> Cells.addNumber(out, Integer.toUnsignedLong(int32(data, from)));
      // Every NaN gets the same bits, as it does from the log.
      case FLOAT4 ->
          Cells.addNumber(out, Float.floatToIntBits(Float.intBitsToFloat(int32(data, from))));
      case FLOAT8 ->
          Cells.addNumber(out, Double.doubleToLongBits(Double.longBitsToDouble(int64(data, from))));
      case UUID, BYTEA -> Cells.addBytes(out, data, from, to - from);
      case DATE -> {
        return addWithin(int32(data, from), Integer.MIN_VALUE, Integer.MAX_VALUE, FIRST_DAY, out);
      }
      case TIME -> {
        return addWithin(int64(data, from), -1, MICROS_A_DAY, 0, out);
      }
      case TIMESTAMP, TIMESTAMPTZ -> {
        return addWithin(
            int64(data, from), Long.MIN_VALUE, END_OF_TIME, FIRST_DAY * MICROS_A_DAY, out);
      }
      case NUMERIC -> {
        return addDecimal((Types.DecimalType) type, data, from, out);
      }
    }
    return true;
  }

  private static boolean addWithin(long value, long below, long above, long offset, Buffer out) {
    boolean within = value > below && value < above;
    if (within) {
      Cells.addNumber(out, value + offset);
    }
    return within;
  }

  /**
   * A numeric is a count of groups, the weight of the first, a sign and a scale. Then come its
   * groups of four digits.
   */
  private static boolean addDecimal(Types.DecimalType type, byte[] data, int from, Buffer out) {
    int groups = int16(data, from);
    int sign = int16(data, from + 4);
    // The digits of the unscaled value that are still to come, leading zeros included.
    int digits = GROUP_DIGITS * (int16(data, from + 2) + 1) + type.scale();
    boolean narrow = type.precision() <= LONG_DIGITS;
    if ((sign & ~NEGATIVE) != 0
        || int16(data, from + 6) > type.scale()
        || (!narrow && digits > LONG_DIGITS)) {
      return false;
    }
    long unscaled = 0;
    for (int group = 0; group < groups && digits > 0; group++, digits -= GROUP_DIGITS) {
      int value = int16(data, from + 8 + 2 * group);
      unscaled =
          digits >= GROUP_DIGITS
              ? unscaled * 10_000 + value
              : unscaled * Ascii.powerOfTen(digits)
                  + value / (int) Ascii.powerOfTen(GROUP_DIGITS - digits);
    }
    unscaled = unscaled != 0 && digits > 0 ? unscaled * Ascii.powerOfTen(digits) : unscaled;
    unscaled = sign == NEGATIVE ? -unscaled : unscaled;
    if (narrow) {
      Cells.addNumber(out, unscaled);
    } else {
      Records.add(out, type, BigDecimal.valueOf(unscaled, type.scale()));
    }
    return true;
  }

  /** As the server prints it, in UTC. Only a float may differ, in how it writes an exponent. */
  String text(byte[] data, int from, int to) {
    return switch (this) {
      case BOOL -> data[from] == 0 ? "f" : "t";
      case INT2 -> Integer.toString(int16(data, from));
      case INT4 -> Integer.toString(int32(data, from));
      case INT8 -> Long.toString(int64(data, from));
      case OID -> Integer.toUnsignedString(int32(data, from));
      case FLOAT4 -> ValueText.of(Float.intBitsToFloat(int32(data, from)));
      case FLOAT8 -> ValueText.of(Double.longBitsToDouble(int64(data, from)));
      case UUID -> new java.util.UUID(int64(data, from), int64(data, from + Long.BYTES)).toString();
      case BYTEA -> "\\x" + HexFormat.of().formatHex(data, from, to);
      case DATE -> dateText(int32(data, from));
      case TIME -> timeText(int64(data, from));
      case TIMESTAMP -> timestampText(int64(data, from), "");
      case TIMESTAMPTZ -> timestampText(int64(data, from), "+00");
      case NUMERIC -> numericText(data, from);
    };
  }

  private static String dateText(int days) {
    return days == Integer.MIN_VALUE || days == Integer.MAX_VALUE
        ? infinity(days)
        : dayText(days, "");
  }

  private static String timestampText(long micros, String zone) {
    return micros == Long.MIN_VALUE || micros == Long.MAX_VALUE
        ? infinity(micros)
        : dayText(
            Math.floorDiv(micros, MICROS_A_DAY),
            " " + timeText(Math.floorMod(micros, MICROS_A_DAY)) + zone);
  }

  private static String infinity(long sign) {
    return sign < 0 ? "-infinity" : "infinity";
  }

  private static String dayText(long days, String time) {
    LocalDate day = LocalDate.ofEpochDay(days + FIRST_DAY);
    int year = day.getYear();
    return String.format(
        Locale.ROOT,
        "%04d-%02d-%02d%s%s",
        year > 0 ? year : 1 - year,
        day.getMonthValue(),
        day.getDayOfMonth(),
        time,
        year > 0 ? "" : " BC");
  }

  private static String timeText(long micros) {
    long seconds = micros / 1_000_000;
    return String.format(
            Locale.ROOT,
            "%02d:%02d:%02d.%06d",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            micros % 1_000_000)
        .replaceFirst("\\.0{6}$|0{1,5}$", "");
  }

  private static String numericText(byte[] data, int from) {
    int groups = int16(data, from);
    int sign = int16(data, from + 4);
    if ((sign & ~NEGATIVE) != 0) {
      // A column that has a precision takes no infinity.
      return "NaN";
    }
    BigInteger digits = BigInteger.ZERO;
    for (int group = 0; group < groups; group++) {
      digits =
          digits
              .multiply(BigInteger.valueOf(10_000))
              .add(BigInteger.valueOf(int16(data, from + 8 + 2 * group)));
    }
    return new BigDecimal(
            sign == NEGATIVE ? digits.negate() : digits,
            GROUP_DIGITS * (groups - 1 - int16(data, from + 2)))
        .setScale(int16(data, from + 6))
        .toPlainString();
  }
}
