package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The words that usually stand for NULL, for true and false, and for numbers that are not finite.
 */
final class Words {
  /** These are also a country, an answer and a sign. */
  private static final Set<String> ALSO_TEXT = Set.of("NA", "None", "none", "nil", "-");

  private static final List<String> NULLS =
      Stream.concat(
              ALSO_TEXT.stream(),
              Stream.of(
                  "NULL", "null", "Null", "\\N", "\\\\N", "N/A", "n/a", "#N/A", "<NA>", "(null)",
                  "<null>", "NaT"))
          .toList();
  private static final BitSet NULL_STARTS =
      NULLS.stream().mapToInt(word -> word.charAt(0)).collect(BitSet::new, BitSet::set, BitSet::or);
  private static final List<String> NOT_FINITE =
      List.of("NaN", "nan", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity");

  /** Each word for true, and then its word for false. */
  private static final List<String> TRUTHS =
      List.of("true", "false", "yes", "no", "t", "f", "y", "n");

  private static final int TRUE_BITS = 0b01010101;
  static final int PLAIN_TRUTHS = 0b11;
  private static final int LONGEST = 9;

  private Words() {}

  static @Nullable String usualNull(byte[] text, int from, int to) {
    return mayBeWord(text, from, to) && NULL_STARTS.get(text[from] & 0xFF)
        ? find(NULLS, text, from, to)
        : null;
  }

  static boolean isUsualNull(String word) {
    return NULLS.contains(word);
  }

  static boolean mayBeText(String nullWord) {
    return ALSO_TEXT.contains(nullWord);
  }

  static boolean isNotFinite(FieldText value) {
    return mayBeWord(value.text, value.from, value.to)
        && find(NOT_FINITE, value.text, value.from, value.to) != null;
  }

  /** A bit for each word for true or false, in any letter case, or 0. */
  static int truth(byte[] text, int from, int to) {
    int index =
        mayBeWord(text, from, to)
            ? TRUTHS.indexOf(new String(text, from, to - from, ISO_8859_1).toLowerCase(Locale.ROOT))
            : -1;
    return index < 0 ? 0 : 1 << index;
  }

  static boolean isTrue(int truth) {
    return (truth & TRUE_BITS) != 0;
  }

  /** F alone may be a sex, and NO a country, so words other than true and false must be a pair. */
  static boolean areBooleans(int truths) {
    int others = truths & ~PLAIN_TRUTHS;
    return others == 0 || (Integer.bitCount(others) == 2 && others == 3 * (others & TRUE_BITS));
  }

  private static boolean mayBeWord(byte[] text, int from, int to) {
    return to - from <= LONGEST && (text[to - 1] < '0' || text[to - 1] > '9');
  }

  /** The words have a character for each of their bytes. */
  static @Nullable String find(List<String> words, byte[] text, int from, int to) {
    for (int index = 0; index < words.size(); index++) {
      if (is(words.get(index), text, from, to)) {
        return words.get(index);
      }
    }
    return null;
  }

  static boolean is(String word, byte[] text, int from, int to) {
    int at = 0;
    while (word.length() == to - from
        && at < word.length()
        && word.charAt(at) == (text[from + at] & 0xFF)) {
      at++;
    }
    return at == to - from;
  }
}
