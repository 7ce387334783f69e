package dev.sluice.internal.text;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import dev.sluice.cells.Buffer;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The narrowest type that holds every value seen so far, unchanged. The order in which values are
 * seen, or guesses merged, makes no difference.
 */
public final class TypeGuess {
  private static final List<Type> CANDIDATES =
      List.of(
          Types.BooleanType.get(),
          Types.LongType.get(),
          Types.DoubleType.get(),
          Types.DateType.get(),
          Types.TimestampType.withoutZone(),
          Types.TimestampType.withZone());
  private static final List<ValueParser> PARSERS = parsers(null);

  /** Any zone will do, so one without changes of clocks: a time that is in one is a bad row. */
  private static final List<ValueParser> ZONED_PARSERS = parsers(ZoneOffset.UTC);

  private static final ValueParser LOCAL_TIME =
      PARSERS.get(CANDIDATES.indexOf(Types.TimestampType.withoutZone()));
  private static final ValueParser INSTANT =
      PARSERS.get(CANDIDATES.indexOf(Types.TimestampType.withZone()));
  private static final ValueParser ANY_DOUBLE =
      ValueParsers.of(Types.DoubleType.get(), Spelling.ANY, null);
  private static final int LONG = 1 << CANDIDATES.indexOf(Types.LongType.get());
  private static final int DOUBLE = 1 << CANDIDATES.indexOf(Types.DoubleType.get());
  private static final int LOCAL = 1 << CANDIDATES.indexOf(Types.TimestampType.withoutZone());
  private static final int DECIMAL = 1 << CANDIDATES.size();
  private static final int NUMBERS = LONG | DOUBLE | DECIMAL;
  private static final int ALL = 2 * DECIMAL - 1;

  private static final int NARROW_PRECISION = 18;

  private static final int SPARE_DIGITS = 4;

  /** A double gives back any so many digits. */
  private static final int DOUBLE_DIGITS = 15;

  /** A number this long, with no padding, is the printed form of a double. */
  private static final int COMPUTED_DIGITS = 16;

  private static final int COMPUTED_PLACES = 12;

  private final Buffer scratch = new Buffer(0);
  private final boolean zoned;
  private int possible = ALL;
  private int integerDigits;
  private int fractionDigits;
  private int fewestFractionDigits = Integer.MAX_VALUE;
  private int fewestPlaces = Integer.MAX_VALUE;
  private int mostPaddedPlaces;
  private boolean seenNoVersion;
  private boolean seenComputed;
  private boolean seenExponent;
  private boolean seenBareNumber;

  public TypeGuess() {
    this(false);
  }

  private TypeGuess(boolean zoned) {
    this.zoned = zoned;
  }

  /** A guess for when the user has named a time zone, which makes every timestamp an instant. */
  public static TypeGuess zoned() {
    return new TypeGuess(true);
  }

  private static List<ValueParser> parsers(@Nullable ZoneId zone) {
    return CANDIDATES.stream().map(type -> ValueParsers.of(type, Spelling.PLAIN, zone)).toList();
  }

  /** Takes a value that is not empty. */
  public void see(byte[] text, int from, int to) {
    NumberShape shape = (possible & NUMBERS) == 0 ? null : NumberShape.of(text, from, to);
    if (shape == null) {
      possible &= ~NUMBERS;
      tryTypes(possible, text, from, to);
    } else if (shape.isExact()) {
      seeExact(shape, text, from, to);
    } else {
      possible &= DOUBLE;
      seenExponent |= shape.hasExponent();
      tryTypes(DOUBLE, text, from, to);
    }
  }

  /** Takes a number of JSON. It is no code, however it is written, and no text. */
  public void seeNumber(byte[] text, int from, int to) {
    seenBareNumber = true;
    NumberShape shape = NumberShape.of(text, from, to);
    if (shape != null && shape.isExact()) {
      seeExact(shape, text, from, to);
      return;
    }
    // Of the numbers with an exponent or a minus zero, only -0 is taken for a whole one.
    boolean whole = to - from == 2;
    BigDecimal value = NumberShape.decimal(text, from, to);
    boolean fitsDouble = ANY_DOUBLE.parse(text, from, to, emptyScratch());
    possible &= (whole ? LONG : 0) | (fitsDouble ? DOUBLE : 0) | (value == null ? 0 : DECIMAL);
    seenExponent |= !whole;
    if (value != null) {
      integerDigits = Math.max(integerDigits, value.precision() - value.scale());
      fractionDigits = Math.max(fractionDigits, value.scale());
    }
  }

  private void seeExact(NumberShape shape, byte[] text, int from, int to) {
    int places = shape.fractionDigits();
    int digits = shape.integerDigits() + places;
    possible &= places == 0 ? NUMBERS : DOUBLE | DECIMAL;
    tryTypes(
        (digits > Digits.MOST ? LONG : 0) | (digits > DOUBLE_DIGITS ? DOUBLE : 0), text, from, to);
    integerDigits = Math.max(integerDigits, shape.integerDigits());
    fractionDigits = Math.max(fractionDigits, places);
    fewestFractionDigits = Math.min(fewestFractionDigits, places);
    if (places > 0) {
      fewestPlaces = Math.min(fewestPlaces, places);
      mostPaddedPlaces = Math.max(mostPaddedPlaces, places > 1 && text[to - 1] == '0' ? places : 0);
      seenNoVersion |= text[from] == '-' || places > 3 || (places > 1 && text[to - places] == '0');
      seenComputed |= places >= COMPUTED_PLACES && digits >= COMPUTED_DIGITS;
    }
  }

  /** Rules out those of the types whose parsers refuse the text. */
  private void tryTypes(int types, byte[] text, int from, int to) {
    for (int left = possible & types; left != 0; left &= left - 1) {
      int candidate = Integer.numberOfTrailingZeros(left);
      if (!(zoned ? ZONED_PARSERS : PARSERS).get(candidate).parse(text, from, to, emptyScratch())) {
        possible &= ~(1 << candidate);
      }
    }
  }

  private Buffer emptyScratch() {
    scratch.clear();
    return scratch;
  }

  /**
   * Whether the numbers are like 10.1 and 10.10. A program that writes numbers pads all or none,
   * and soon writes one that no version has, such as 10.05.
   */
  public boolean mayBeVersions() {
    return (possible & DECIMAL) != 0 && !seenNoVersion && mostPaddedPlaces > fewestPlaces;
  }

  /** Takes an empty string, which only a string can hold. */
  public void seeEmptyString() {
    possible = 0;
  }

  /** Takes a value only if it is a date or a timestamp, and returns whether it is. */
  public boolean seeIfTime(byte[] text, int from, int to) {
    boolean isTime =
        LOCAL_TIME.parse(text, from, to, emptyScratch()) || INSTANT.parse(text, from, to, scratch);
    if (isTime) {
      see(text, from, to);
    }
    return isTime;
  }

  /** Takes an infinity or NaN, which only a double can hold. */
  public void seeNotFinite() {
    possible &= DOUBLE;
    seenExponent = true;
  }

  public void merge(TypeGuess other) {
    possible &= other.possible;
    integerDigits = Math.max(integerDigits, other.integerDigits);
    fractionDigits = Math.max(fractionDigits, other.fractionDigits);
    fewestFractionDigits = Math.min(fewestFractionDigits, other.fewestFractionDigits);
    fewestPlaces = Math.min(fewestPlaces, other.fewestPlaces);
    mostPaddedPlaces = Math.max(mostPaddedPlaces, other.mostPaddedPlaces);
    seenNoVersion |= other.seenNoVersion;
    seenComputed |= other.seenComputed;
    seenExponent |= other.seenExponent;
    seenBareNumber |= other.seenBareNumber;
  }

  /** Whether no value has been seen, so that {@link #type} rests on nothing. */
  public boolean isEmpty() {
    return possible == ALL;
  }

  /** Whether the values are dates or timestamps. */
  public boolean isTime() {
    Type type = type();
    return type instanceof Types.DateType || type instanceof Types.TimestampType;
  }

  /** In a key, numbers stay text if the type could make one value of two, as of 1.1 and 1.10. */
  public Type type(boolean inKey) {
    Type type = type();
    boolean mayMerge =
        type instanceof Types.DoubleType
            || (type instanceof Types.DecimalType && fewestFractionDigits < fractionDigits);
    return inKey && mayMerge ? Types.StringType.get() : type;
  }

  /**
   * For the start of a stream, whose later fractions may be longer. They are doubles, unless that
   * would change one, or their writer pads them all to one length, as in 19.90.
   */
  public Type typeSoFar() {
    boolean fixed = mostPaddedPlaces > 0 && fewestFractionDigits == fractionDigits;
    return fractionDigits > 0 && !fixed && (possible & DOUBLE) != 0
        ? Types.DoubleType.get()
        : type();
  }

  public Type type() {
    int digits = integerDigits + fractionDigits;
    if (isEmpty()) {
      return Types.StringType.get();
    } else if ((possible & LONG) != 0) {
      return Types.LongType.get();
    } else if ((possible & DOUBLE) != 0
        && (seenExponent || (seenComputed && mostPaddedPlaces == 0))) {
      return Types.DoubleType.get();
    } else if ((possible & DECIMAL) != 0 && digits <= MOST_DIGITS) {
      return decimal(digits, fractionDigits);
    }
    int left = possible & ~(LONG | DECIMAL | (seenBareNumber ? 0 : DOUBLE) | (zoned ? LOCAL : 0));
    return left == 0 ? Types.StringType.get() : CANDIDATES.get(Integer.numberOfTrailingZeros(left));
  }

  /** A decimal gets the narrow precision only if that leaves room for later, larger values. */
  private static Type decimal(int digits, int scale) {
    return Types.DecimalType.of(
        digits + SPARE_DIGITS <= NARROW_PRECISION ? NARROW_PRECISION : MOST_DIGITS, scale);
  }
}
