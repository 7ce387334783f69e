package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Words that stand for NULL in one file. */
record NullWords(List<String> words, boolean alsoInQuotes) {
  static final NullWords NONE = new NullWords(List.of(), false);

  /** These are also a country, an answer and a sign. */
  private static final Set<String> ALSO_TEXT = Set.of("NA", "None", "none", "nil", "-");

  private static final Set<String> ONLY_NULL =
      Set.of(
          "NULL", "null", "Null", "\\N", "N/A", "n/a", "#N/A", "<NA>", "(null)", "<null>", "NaT");
  private static final NullWords USUAL =
      new NullWords(Stream.concat(ALSO_TEXT.stream(), ONLY_NULL.stream()).toList(), false);
  private static final int LONGEST_USUAL = 6;

  static boolean isUsual(String word) {
    return ALSO_TEXT.contains(word) || ONLY_NULL.contains(word);
  }

  static boolean mayBeText(String word) {
    return ALSO_TEXT.contains(word);
  }

  /** The usual word for NULL that the text is, if it is one. */
  static @Nullable String usual(byte[] text, int from, int to) {
    return to - from > LONGEST_USUAL || (text[to - 1] >= '0' && text[to - 1] <= '9')
        ? null
        : USUAL.find(text, from, to);
  }

  /** The words are their UTF-8 bytes, a character for each. */
  static NullWords given(List<String> words) {
    return new NullWords(
        words.stream().map(word -> new String(word.getBytes(UTF_8), ISO_8859_1)).toList(), false);
  }

  @Nullable String find(byte[] text, int from, int to) {
    for (String word : words) {
      int at = 0;
      while (word.length() == to - from
          && at < word.length()
          && word.charAt(at) == (text[from + at] & 0xFF)) {
        at++;
      }
      if (at == to - from) {
        return word;
      }
    }
    return null;
  }
}
