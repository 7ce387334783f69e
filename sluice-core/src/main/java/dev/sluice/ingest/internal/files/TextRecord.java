package dev.sluice.ingest.internal.files;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.events.Message;
import dev.sluice.internal.json.LongLine;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A line of JSON or a record of CSV, without its line break. It has a position, whether or not it
 * turns out to be a row.
 *
 * @param line on which it starts
 * @param offset the bytes of text before it, from where the reading began
 * @param checksum the CRC-32C of its text
 * @param longLine what is left of a line that is over the limit. Its length is then 0
 */
@SuppressWarnings("ArrayRecordComponent")
record TextRecord(
    String input,
    long line,
    long offset,
    @Override byte[] data,
    @Override int start,
    @Override int length,
    long checksum,
    Ending ending,
    @Nullable LongLine longLine)
    implements Message {
  /** What shows that the writer has finished a record. */
  enum Ending {
    /** It has its line break, or nothing could be added to it. */
    WHOLE,
    /** It may be whole, or lack the end of its last field. */
    DOUBTFUL,
    CUT_SHORT
  }

  static TextRecord of(
      String input, long line, long offset, byte[] data, int from, int to, Ending ending) {
    CRC32C crc = new CRC32C();
    crc.update(data, from, to - from);
    return new TextRecord(input, line, offset, data, from, to - from, crc.getValue(), ending, null);
  }

  /** The same record, with its text at the end of the buffer. */
  TextRecord copiedTo(Buffer text) {
    int at = text.size();
    text.add(data, start, length);
    return new TextRecord(
        input, line, offset, text.array(), at, length, checksum, ending, longLine);
  }

  @Override
  public byte[] value() {
    return longLine != null ? longLine.start() : Arrays.copyOfRange(data, start, start + length);
  }

  @Override
  public String place() {
    return input + ", line " + line;
  }
}
