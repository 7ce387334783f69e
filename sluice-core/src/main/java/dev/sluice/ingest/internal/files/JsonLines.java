package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.files.TextRecord.Ending;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.json.LongLine;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a stream into its lines that are not blank, less the space at their ends, and copies none.
 * It holds the longest line within the limit, and what it looks ahead at. A read that gives less
 * than was asked is not waited on.
 */
final class JsonLines {
  private static final int STEP = 128 << 10;
  private static final int LOOK_AHEAD = 4 << 20;

  private final InputStream in;
  private final String name;
  private final RowLimit limit;
  private final Buffer buffer = new Buffer(2 * STEP);

  /** The bytes of the stream that came before the buffer. */
  private long dropped;

  /** The offset in the stream up to which lines have been looked ahead at. */
  private long shown;

  private long nextLine;
  private int next;
  private boolean ended;

  JsonLines(Text text, RowLimit limit) {
    this.in = text.in();
    this.name = text.name();
    this.limit = limit;
    this.nextLine = text.firstLine();
  }

  /**
   * The next line, which lasts until any other call, or null at the end. Unless it may wait, null
   * also means that the line has not arrived, is long, or comes after very many blank ones.
   */
  @Nullable TextRecord next(boolean mayWait) throws IOException {
    for (int blanks = 0; mayWait || blanks < STEP; blanks++) {
      LongLine longLine = null;
      int feed = JsonText.lineEnd(buffer, next);
      while (feed == buffer.size() && !ended) {
        if (!mayWait && (feed - next > Math.min(STEP, limit.bytes()) || in.available() == 0)) {
          return null;
        } else if (feed - next > limit.bytes() + 1) {
          longLine = shed(longLine, feed);
          if (feed - next > limit.bytes() + 1) {
            throw limit.exceeded(name, nextLine, false);
          }
        }
        feed -= next;
        dropTaken();
        read();
        feed = JsonText.lineEnd(buffer, feed);
      }
      if (next == buffer.size() && longLine == null) {
        return null;
      }
      TextRecord line = lineUpTo(feed, longLine);
      nextLine++;
      next = Math.min(feed + 1, buffer.size());
      if (line.length() > 0 || line.longLine() != null) {
        return line;
      }
    }
    return null;
  }

  private TextRecord lineUpTo(int feed, @Nullable LongLine begun) {
    int end = trimmed(feed);
    boolean terminated = feed < buffer.size();
    if (begun == null && end - next <= limit.bytes()) {
      Ending ending =
          terminated || end == next || !isCutShort(end) ? Ending.WHOLE : Ending.CUT_SHORT;
      return TextRecord.of(name, nextLine, dropped + next, buffer.array(), next, end, ending);
    }
    LongLine all = shed(begun, feed);
    Ending ending = terminated ? Ending.WHOLE : Ending.DOUBTFUL;
    return new TextRecord(
        name, nextLine, all.offset(), buffer.array(), 0, 0, all.checksum(), ending, all);
  }

  /** Takes a part of a line that is over the limit. */
  private LongLine shed(@Nullable LongLine begun, int to) {
    LongLine line = begun != null ? begun : new LongLine(dropped + next);
    int end = trimmed(to);
    line.add(buffer.array(), next, end);
    next = end;
    return line;
  }

  private int trimmed(int to) {
    byte[] text = buffer.array();
    int at = to;
    while (at > next && (text[at - 1] == '\r' || text[at - 1] == ' ' || text[at - 1] == '\t')) {
      at--;
    }
    return at;
  }

  private void dropTaken() {
    if (next > 0) {
      buffer.set(buffer.array(), next, buffer.size() - next);
      dropped += next;
      next = 0;
    }
  }

  private void read() throws IOException {
    int count = in.read(buffer.ensure(STEP), buffer.size(), STEP);
    ended = count < 0;
    buffer.resize(buffer.size() + Math.max(0, count));
  }

  /** Shows the lines of the next 4 MiB, as far as they are available, and each only once. */
  void lookAhead(Consumer<TextRecord> observer) {
    if (next > LOOK_AHEAD / 4) {
      dropTaken();
    }
    try {
      while (!ended && buffer.size() - next < LOOK_AHEAD && in.available() > 0) {
        read();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    int at = (int) Math.max(next, shown - dropped);
    while (at < buffer.size()) {
      int feed = JsonText.lineEnd(buffer, at);
      if (feed == buffer.size() && !ended) {
        break;
      }
      observer.accept(TextRecord.of(name, 0, dropped + at, buffer.array(), at, feed, Ending.WHOLE));
      at = feed + 1;
    }
    shown = dropped + at;
  }

  /** Whether the line is the start of an object or of a null, which more text could complete. */
  private boolean isCutShort(int end) {
    byte[] text = buffer.array();
    int first = JsonText.skipSpace(text, next);
    if (text[first] != '{') {
      return end - first < 4 && "null".startsWith(new String(text, first, end - first, UTF_8));
    }
    int depth = 0;
    boolean quoted = false;
    for (int at = first; at < end; at += quoted && text[at] == '\\' ? 2 : 1) {
      quoted ^= text[at] == '"';
      depth += quoted ? 0 : text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
      if (depth == 0) {
        return false;
      }
    }
    return true;
  }
}
