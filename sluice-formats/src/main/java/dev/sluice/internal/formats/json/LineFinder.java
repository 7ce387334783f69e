package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;

/** JSON Lines: each line is a row, whatever it holds. */
final class LineFinder extends RowFinder {
  private static final long LINE_FEEDS = Bytes.repeat('\n');

  @Override
  void scan(Buffer text) {
    byte[] bytes = text.array();
    int size = text.size();
    for (int at = scanned; at < size; at += Long.BYTES) {
      for (long marks = Bytes.matches(Bytes.readLong(bytes, at), LINE_FEEDS);
          marks != 0;
          marks &= marks - 1) {
        int feed = at + (Long.numberOfTrailingZeros(marks) >>> 3);
        if (feed < size) {
          boolean room = addLine(bytes, feed);
          cut = feed + 1;
          lines++;
          if (!room) {
            return;
          }
        }
      }
    }
    scanned = size;
  }

  @Override
  void end(Buffer text) {
    addLine(text.array(), text.size());
    cut = text.size();
  }

  private boolean addLine(byte[] bytes, int lineEnd) {
    int start = cut;
    int end = lineEnd;
    while (start < end && isSpace(bytes[start])) {
      start++;
    }
    while (start < end && isSpace(bytes[end - 1])) {
      end--;
    }
    return add(start, end);
  }

  private static boolean isSpace(byte character) {
    return character == ' ' || character == '\r' || character == '\t';
  }
}
