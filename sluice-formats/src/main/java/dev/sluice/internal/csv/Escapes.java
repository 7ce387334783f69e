package dev.sluice.internal.csv;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.mysql.Backslashes;

/** Turns a field's doubled quotes and backslashes into what they stand for. */
final class Escapes {
  private static final long BACKSLASHES = Bytes.repeat('\\');

  private Escapes() {}

  /** Adds the meaning of text that lies in a padded array, inside any quotes. */
  static void addText(
      CsvSyntax syntax, boolean quoted, byte[] text, int from, int end, Buffer row) {
    byte[] out = row.ensure(end - from);
    int to = row.size();
    long quotes = quoted ? syntax.quotes() : BACKSLASHES;
    boolean backslashes = syntax.backslashes();
    long escapes = backslashes ? BACKSLASHES : quotes;
    int at = from;
    while (at < end) {
      // A whole word is copied, and counts up to its first quote or backslash.
      long word = Bytes.readLong(text, at);
      Bytes.writeLong(out, to, word);
      long marks = Bytes.matches(word, quotes) | Bytes.matches(word, escapes);
      if (marks == 0 && end - at >= Long.BYTES) {
        at += Long.BYTES;
        to += Long.BYTES;
        continue;
      }
      int plain = Math.min(end - at, Long.numberOfTrailingZeros(marks) >>> 3);
      at += plain;
      to += plain;
      if (at == end) {
        break;
      } else if (text[at] != '\\' || !backslashes) {
        at += quoted ? 2 : 1;
        to++;
      } else if (syntax.isPostgres()) {
        row.resize(to++);
        at = Backslashes.addPostgres(text, at + 1, end, row);
      } else {
        out[to++] = (byte) Backslashes.meaning(text[at + 1]);
        at += 2;
      }
    }
    row.resize(to);
  }
}
