package dev.sluice.doris.internal.encode;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;

/** Encloses text that has just been written. For one thread. */
final class Escapes {

  private final Buffer copy = new Buffer(0);

  /** Escapes the buffer's end, from a position, for a JSON string. */
  void json(Buffer out, int from) {
    int first = Ascii.firstSpecial(out.array(), from, out.size());
    if (first == out.size()) {
      return;
    }
    take(out, first);
    for (int i = 0; i < copy.size(); i++) {
      byte value = copy.array()[i];
      if (value >= 0 && value < ' ') {
        Ascii.add("\\u00", out);
        Ascii.addHex(copy.array(), i, i + 1, out);
      } else {
        addEscaped(value, '"', out);
      }
    }
  }

  /**
   * Puts a backslash before each backslash and double quote. An apostrophe at the start gets one
   * too: with {@code trim_double_quotes}, Doris also trims a pair of those.
   */
  void csv(Buffer out, int from) {
    boolean quoted = from < out.size() && out.array()[from] == '\'';
    take(out, quoted ? from : Ascii.firstSpecial(out.array(), from, out.size()));
    if (quoted) {
      out.add('\\');
    }
    for (int i = 0; i < copy.size(); i++) {
      addEscaped(copy.array()[i], '"', out);
    }
  }

  /**
   * Encloses the buffer's end for Doris's own parser of nested values. That only drops backslashes,
   * and in older releases takes an escaped quote for the end of the string.
   */
  void literal(Buffer out, int from) {
    take(out, from);
    boolean doubles = false;
    boolean singles = false;
    for (int i = 0; i < copy.size(); i++) {
      doubles |= copy.array()[i] == '"';
      singles |= copy.array()[i] == '\'';
    }
    if (doubles && singles) {
      throw new Unfit(
          "holds a string with both kinds of quote, which Doris can misread inside a nested value");
    }
    out.add(doubles ? '\'' : '"');
    for (int i = 0; i < copy.size(); i++) {
      addEscaped(copy.array()[i], doubles ? '"' : '\'', out);
    }
    out.add(doubles ? '\'' : '"');
  }

  private void take(Buffer out, int from) {
    copy.set(out.array(), from, out.size() - from);
    out.resize(from);
  }

  private static void addEscaped(byte value, char quote, Buffer out) {
    if (value == quote || value == '\\') {
      out.add('\\');
    }
    out.add(value);
  }
}
