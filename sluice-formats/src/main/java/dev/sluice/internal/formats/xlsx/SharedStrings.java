package dev.sluice.internal.formats.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ByteSize;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.TooLarge;
import java.io.IOException;

/**
 * The texts that cells refer to by number. They are held as UTF-8, with four bytes more for each.
 */
final class SharedStrings {
  private final long memory;
  private final Buffer texts = new Buffer(0);
  private final Buffer ends = new Buffer(0);

  SharedStrings(long memory) {
    this.memory = Math.min(memory, 1 << 30);
    ends.addInt(0);
  }

  void read(XmlPart xml) throws IOException {
    StringBuilder text = new StringBuilder();
    while (xml.next()) {
      if (xml.is("si")) {
        text.setLength(0);
        xml.addRuns(text);
        byte[] bytes = text.toString().getBytes(UTF_8);
        if ((long) texts.size() + ends.size() + bytes.length > memory) {
          throw new TooLarge(
              "over %s of text in its cells, too much for the memory. Raise --memory, or save the sheet as CSV"
                  .formatted(new ByteSize(memory)));
        }
        texts.add(bytes, 0, bytes.length);
        ends.addInt(texts.size());
      }
    }
  }

  String get(int number) throws IOException {
    if (number < 0 || number >= ends.size() / Integer.BYTES - 1) {
      throw new IOException("a cell refers to a text that the workbook lacks");
    }
    int from = Bytes.readInt(ends.array(), number * Integer.BYTES);
    int to = Bytes.readInt(ends.array(), (number + 1) * Integer.BYTES);
    return new String(texts.array(), from, to - from, UTF_8);
  }
}
