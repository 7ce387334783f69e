package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells whether a column's values are all words for true and false, with both among them. */
final class BooleanWords {
  private static final Map<String, Boolean> WORDS =
      Map.of(
          "true", true, "false", false, "yes", true, "no", false, "t", true, "f", false, "y", true,
          "n", false);
  private static final int LONGEST = 5;

  private boolean sawTrue;
  private boolean sawFalse;
  private boolean sawOther;

  static @Nullable Boolean meaning(byte[] text, int from, int to) {
    return (to - from > LONGEST || text[from] < 'F')
        ? null
        : WORDS.get(new String(text, from, to - from, ISO_8859_1).toLowerCase(Locale.ROOT));
  }

  void see(byte[] text, int from, int to) {
    Boolean meaning = (sawOther || from == to) ? null : meaning(text, from, to);
    sawOther |= meaning == null;
    sawTrue |= Boolean.TRUE.equals(meaning);
    sawFalse |= Boolean.FALSE.equals(meaning);
  }

  void merge(BooleanWords other) {
    sawTrue |= other.sawTrue;
    sawFalse |= other.sawFalse;
    sawOther |= other.sawOther;
  }

  /** F alone may be a sex, and NO a country. */
  boolean areBooleans() {
    return sawTrue && sawFalse && !sawOther;
  }
}
