package dev.sluice.internal.formats.csv;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Text without its last lines, whatever they hold. Blank lines at the very end are not counted. */
final class Footer extends BulkInput {
  private static final int LONGEST = 64 << 10;

  private final String name;
  private final int lines;
  private final byte[] held = new byte[2 * LONGEST + 1];
  private int from;
  private int to;
  private boolean ended;

  private Footer(InputStream in, String name, int lines) {
    super(in);
    this.name = name;
    this.lines = lines;
  }

  static InputStream leftOut(InputStream text, String name, @Nullable Integer lines) {
    return lines == null || lines == 0 ? text : new Footer(text, name, lines);
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (!ended && to - from <= LONGEST) {
      System.arraycopy(held, from, held, 0, to - from);
      int kept = to - from;
      boolean isAll = from == 0;
      from = 0;
      to = kept + in.readNBytes(held, kept, 2 * LONGEST - kept);
      ended = to < 2 * LONGEST;
      to = ended ? footerStart(isAll) : to;
    }
    int count = Math.min(length, to - from - (ended ? 0 : LONGEST));
    System.arraycopy(held, from, target, offset, count);
    from += count;
    return count == 0 && length > 0 ? -1 : count;
  }

  private int footerStart(boolean isAll) {
    int at = to;
    while (at > 0 && isBlank(held[at - 1])) {
      at--;
    }
    for (int left = lines; at > 0; at--) {
      if (endsLine(held, at - 1) && --left == 0) {
        return at;
      }
    }
    if (!isAll) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s: the last %d lines are longer than the limit of 64 KiB for --skip-footer. Remove them from the file."
              .formatted(name, lines));
    }
    return 0;
  }

  static boolean isBlank(byte next) {
    return next == '\n' || next == '\r' || next == ' ';
  }

  static boolean endsLine(byte[] text, int at) {
    return text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
  }
}
