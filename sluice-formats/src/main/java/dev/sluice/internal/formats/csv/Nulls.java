package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The words that stand for NULL in all the files of a load.
 *
 * @param words their UTF-8 bytes, a character for each
 * @param named whether the user named them, so that nothing is in doubt
 * @param alsoInQuotes whether the files quote them
 * @param keptAsText those that the table has stored as text before
 */
record Nulls(List<String> words, boolean named, boolean alsoInQuotes, List<String> keptAsText) {
  /** What a word means in a column of text. */
  enum Meaning {
    NULL,
    TEXT,
    EITHER
  }

  static Nulls named(List<String> words) {
    return new Nulls(
        words.stream().map(word -> new String(word.getBytes(UTF_8), ISO_8859_1)).toList(),
        true,
        false,
        List.of());
  }

  @Nullable String find(byte[] text, int from, int to) {
    return Words.find(words, text, from, to);
  }

  /** Where all other text has quotes, as R writes it, a word without them is no text. */
  Meaning inText(String word, boolean quoted, boolean textHasQuotes) {
    boolean mayBeText = !named && Words.mayBeText(word);
    if (!words.contains(word)
        || keptAsText.contains(word)
        || (quoted && (mayBeText || !alsoInQuotes))) {
      return Meaning.TEXT;
    }
    return mayBeText && !textHasQuotes ? Meaning.EITHER : Meaning.NULL;
  }

  /** Whether NULL is written as by programs that also escape text with backslashes. */
  boolean suggestsEscapes() {
    return !named && words.stream().anyMatch(word -> word.startsWith("\\"));
  }
}
