package dev.sluice.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a stream into its lines that are not blank, and copies none. It holds the longest line
 * within the limit, and what it looks ahead at. A read that gives less than was asked is not waited
 * on.
 */
public final class JsonLines {
  private static final long LINE_FEEDS = Bytes.repeat('\n');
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

  private long line;
  private int start;
  private int end;
  private int next;
  private boolean terminated;
  private boolean ended;
  private @Nullable LongLine longLine;

  /** Takes the text of a line. */
  public interface Observer {
    void see(byte[] text, int from, int to);
  }

  public JsonLines(InputStream in, String name, RowLimit limit, long firstLine) {
    this.in = in;
    this.name = name;
    this.limit = limit;
    this.line = firstLine - 1;
  }

  public boolean next() throws IOException {
    return next(true);
  }

  /** Unless it may wait, it also returns false if the next line has not arrived, or is long. */
  public boolean next(boolean mayWait) throws IOException {
    longLine = null;
    do {
      int feed = lineFeed(next);
      while (feed == buffer.size() && !ended) {
        if (!mayWait && (feed - next > Math.min(STEP, limit.bytes()) || in.available() == 0)) {
          return false;
        } else if (feed - next > limit.bytes() + 1) {
          next = shed(next, trimmed(next, feed));
          if (feed - next > limit.bytes() + 1) {
            throw limit.exceeded(name, line + 1, false);
          }
        }
        feed -= next;
        drop(next);
        read();
        feed = lineFeed(feed);
      }
      if (next == buffer.size() && longLine == null) {
        return false;
      }
      line++;
      terminated = feed < buffer.size();
      start = next;
      end = trimmed(start, feed);
      next = terminated ? feed + 1 : feed;
    } while (start == end && longLine == null);
    if (longLine != null || end - start > limit.bytes()) {
      shed(start, end);
    }
    return true;
  }

  /** Takes a part of a line that is over the limit, and returns its end. */
  private int shed(int from, int to) {
    longLine = longLine != null ? longLine : new LongLine(dropped + from);
    longLine.add(buffer.array(), from, to);
    return to;
  }

  /** What is left of the line if it is over the limit. Its {@link #text} is then not there. */
  public @Nullable LongLine longLine() {
    return longLine;
  }

  /** The first line feed from here on, or the end of the buffer. */
  private int lineFeed(int from) {
    byte[] text = buffer.array();
    text[buffer.size()] = '\n';
    for (int at = from; ; at += Long.BYTES) {
      long marks = Bytes.matches(Bytes.readLong(text, at), LINE_FEEDS);
      if (marks != 0) {
        return at + (Long.numberOfTrailingZeros(marks) >>> 3);
      }
    }
  }

  private int trimmed(int from, int to) {
    byte[] text = buffer.array();
    int at = to;
    while (at > from && (text[at - 1] == '\r' || text[at - 1] == ' ' || text[at - 1] == '\t')) {
      at--;
    }
    return at;
  }

  private void drop(int count) {
    if (count > 0) {
      buffer.set(buffer.array(), count, buffer.size() - count);
      dropped += count;
      start -= count;
      end -= count;
      next -= count;
    }
  }

  private void read() throws IOException {
    int count = in.read(buffer.ensure(STEP), buffer.size(), STEP);
    ended = count < 0;
    buffer.resize(buffer.size() + Math.max(0, count));
  }

  /** Shows the lines of the next 4 MiB, as far as they are available, and each only once. */
  public void lookAhead(Observer observer) throws IOException {
    if (start > LOOK_AHEAD / 4) {
      drop(start);
    }
    while (!ended && buffer.size() - next < LOOK_AHEAD && in.available() > 0) {
      read();
    }
    int at = (int) Math.max(next, shown - dropped);
    while (at < buffer.size()) {
      int feed = lineFeed(at);
      if (feed == buffer.size() && !ended) {
        break;
      }
      observer.see(buffer.array(), at, feed);
      at = feed + 1;
    }
    shown = dropped + at;
  }

  public long line() {
    return line;
  }

  /** The bytes of the stream before the line. */
  public long offset() {
    return longLine != null ? longLine.offset() : dropped + start;
  }

  public byte[] text() {
    return buffer.array();
  }

  public int start() {
    return start;
  }

  /** Where the line ends, before any space. */
  public int end() {
    return end;
  }

  /** Whether a line feed ends the line, as it does all but perhaps the last. */
  public boolean isTerminated() {
    return terminated;
  }

  /** Whether the line is the start of an object or of a null, which more text could complete. */
  public boolean isCutShort() {
    byte[] text = buffer.array();
    int first = JsonText.skipSpace(text, start);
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
