package dev.sluice.internal.formats.csv;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import dev.sluice.load.CsvOptions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which all the values of one column of one file could be read. The order in which they
 * are seen makes no difference.
 */
final class ColumnEvidence {
  static final int POINT = 1;
  static final int COMMA = 2;
  static final int DMY = 4;
  static final int MDY = 8;
  static final int BOOLEAN = 16;

  /** Numbers such as 192.168.100.200. */
  private static final int ADDRESS = 32;

  static final int NUMBER = POINT | COMMA;
  static final int DATE = DMY | MDY;
  static final int ANY = NUMBER | DATE | BOOLEAN;

  private static final Pattern IP_ADDRESS = Pattern.compile("(?:[12]?\\d?\\d\\.){3}[12]\\d\\d");
  private static final List<ValueParser> ISO =
      Stream.of(Types.TimestampType.withoutZone(), Types.TimestampType.withZone())
          .map(type -> ValueParsers.of(type, Spelling.PLAIN, null))
          .toList();

  /** The readings that the column's type has, or {@link #ANY} if the type is to be guessed. */
  private final int wanted;

  private int readings = ANY | ADDRESS;
  private boolean hasValues;
  private boolean onlySpacesGroup = true;
  private boolean hasSpaces;

  /** The first number with a point or a comma. */
  @Nullable Sighting marked;

  /** The first date whose day and month could change places, and the first with a short year. */
  @Nullable Sighting ordered;

  @Nullable Sighting shortYear;
  boolean hasCommas;

  /** Whether a number has a point and no comma, and whether one has both. */
  boolean hasLonePoints;

  boolean hasBothMarks;

  /** The usual words for NULL that it holds, outside quotes and within. */
  final Map<String, Long> nullWords = new TreeMap<>();

  final Set<String> quotedNullWords = new TreeSet<>();

  ColumnEvidence(int wanted) {
    this.wanted = wanted;
  }

  static int readingsOf(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, DECIMAL, FLOAT, DOUBLE -> NUMBER;
      case DATE, TIMESTAMP, TIMESTAMP_NANO -> DATE;
      case BOOLEAN -> BOOLEAN;
      default -> 0;
    };
  }

  /** Takes a value that is not empty. */
  void see(FieldText value, boolean quoted, long line, Buffer scratch) {
    String word = NullWords.usual(value.text, value.from, value.to);
    if (word != null && quoted) {
      quotedNullWords.add(word);
    } else if (word != null) {
      nullWords.merge(word, line, Math::min);
    } else if ((readings & wanted) != 0) {
      int found = (wanted & readings & NUMBER) == 0 ? 0 : seeNumber(value, line, scratch);
      found = found != 0 || (wanted & readings & DATE) == 0 ? found : seeDate(value, line, scratch);
      found =
          found != 0 || BooleanWords.meaning(value.text, value.from, value.to) == null
              ? found
              : BOOLEAN;
      // Where the type is known, what no reading fits is a bad row, and says nothing of the rest.
      if ((found & wanted) != 0 || wanted == ANY) {
        readings &= found;
        hasValues = true;
      }
    }
  }

  private int seeNumber(FieldText value, long line, Buffer scratch) {
    int asPoint = NumberText.rewrite(value.text, value.from, value.to, '.', scratch);
    int asComma =
        asPoint == 0 ? 0 : NumberText.rewrite(value.text, value.from, value.to, ',', scratch);
    int flags = Math.max(asPoint, 0) | Math.max(asComma, 0);
    boolean isCode =
        value.text[value.from] == '+'
            || (value.text[value.from] == '0'
                && value.to - value.from > 1
                && (flags & NumberText.DECIMAL_MARK) == 0);
    if ((asPoint < 0 && asComma < 0) || (isCode && wanted == ANY)) {
      return 0;
    }
    hasSpaces |= (flags & NumberText.SPACES) != 0;
    onlySpacesGroup &= (flags & NumberText.DECIMAL_MARK) == 0;
    hasCommas |= flags != 0 && value.has(',');
    if (flags != 0 && asComma >= 0 && value.has('.')) {
      hasBothMarks |= value.has(',');
      hasLonePoints |= !value.has(',');
    }
    if (flags != 0
        && (marked == null || line < marked.line())
        && (value.has(',') || value.has('.'))) {
      marked = new Sighting(line, value.toString());
    }
    boolean address =
        asPoint < 0 && (readings & ADDRESS) != 0 && IP_ADDRESS.matcher(value.toString()).matches();
    return (asPoint < 0 ? 0 : POINT) | (asComma < 0 ? 0 : COMMA) | (address ? ADDRESS : 0);
  }

  private int seeDate(FieldText value, long line, Buffer scratch) {
    if (isIso(value, scratch)) {
      return DATE;
    }
    String text = value.toString();
    String dayFirst = DateText.rewrite(text, CsvOptions.DateOrder.DMY, true);
    String monthFirst = DateText.rewrite(text, CsvOptions.DateOrder.MDY, true);
    if (dayFirst == null
        && monthFirst == null
        && DateText.rewrite(text, CsvOptions.DateOrder.YMD, true) == null) {
      return 0;
    } else if (DateText.rewrite(
            text, dayFirst != null ? CsvOptions.DateOrder.DMY : CsvOptions.DateOrder.MDY, false)
        == null) {
      shortYear = Sighting.first(shortYear, new Sighting(line, text));
      return DATE;
    } else if (!Objects.equals(dayFirst, monthFirst)) {
      ordered = Sighting.first(ordered, new Sighting(line, text));
    }
    return (dayFirst == null ? 0 : DMY) | (monthFirst == null ? 0 : MDY);
  }

  static boolean isIso(FieldText value, Buffer scratch) {
    scratch.clear();
    return ISO.get(0).parse(value.text, value.from, value.to, scratch)
        || ISO.get(1).parse(value.text, value.from, value.to, scratch);
  }

  void merge(ColumnEvidence other) {
    readings &= other.readings;
    hasValues |= other.hasValues;
    onlySpacesGroup &= other.onlySpacesGroup;
    hasSpaces |= other.hasSpaces;
    hasCommas |= other.hasCommas;
    hasLonePoints |= other.hasLonePoints;
    hasBothMarks |= other.hasBothMarks;
    marked = Sighting.first(marked, other.marked);
    ordered = Sighting.first(ordered, other.ordered);
    shortYear = Sighting.first(shortYear, other.shortYear);
    other.nullWords.forEach((word, line) -> nullWords.merge(word, line, Math::min));
    quotedNullWords.addAll(other.quotedNullWords);
  }

  /** Those of the given readings that fit every value. */
  int readings(int among) {
    boolean isText =
        wanted == ANY && hasValues && ((readings & ADDRESS) != 0 || (hasSpaces && onlySpacesGroup));
    return isText ? 0 : readings & wanted & among;
  }

  boolean hasOnlyNullWords() {
    return wanted == ANY && !hasValues && !nullWords.isEmpty();
  }

  boolean typeIsKnown() {
    return wanted != ANY;
  }

  /** Whether the column holds numbers, dates or booleans, among which a word can only mean NULL. */
  boolean isTyped() {
    return wanted == ANY ? hasValues && readings(NUMBER | DATE) != 0 : wanted != 0;
  }
}
