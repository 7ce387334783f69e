package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.json.JsonText;

/** JSON Lines: each line is a row, whatever it holds. */
final class LineFinder extends RowFinder {

  @Override
  void scan(Buffer text) {
    boolean room = true;
    while (room && (scanned = JsonText.lineEnd(text, scanned)) < text.size()) {
      room = addLine(text.array(), scanned);
      cut = ++scanned;
      lines++;
    }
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
