package dev.sluice.ingest.internal.files;

import dev.sluice.ingest.Position;
import dev.sluice.internal.json.JsonLines;
import dev.sluice.internal.json.LongLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import java.util.zip.Checksum;

/** Lines of JSON, for either of the decoders. */
final class LineRecords implements InputRecords {
  private final JsonLines lines;
  private final Decoder decoder;
  private final Supplier<String> place;

  /** What takes the lines. */
  interface Decoder {
    void accept(Position position, Supplier<String> place, JsonLines lines);
  }

  LineRecords(JsonLines lines, String name, Decoder decoder) {
    this.lines = lines;
    this.decoder = decoder;
    this.place = () -> name + ", line " + lines.line();
  }

  /** For a decoder to call before it guesses a type. */
  static Runnable lookAhead(JsonLines lines, JsonLines.Observer observer) {
    return () -> {
      try {
        lines.lookAhead(observer);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  @Override
  public boolean next() throws IOException {
    return lines.next();
  }

  @Override
  public long line() {
    return lines.line();
  }

  @Override
  public long offset() {
    return lines.offset();
  }

  @Override
  public long checksum(Checksum crc) {
    LongLine longLine = lines.longLine();
    if (longLine != null) {
      return longLine.checksum();
    }
    crc.update(lines.text(), lines.start(), lines.end() - lines.start());
    return crc.getValue();
  }

  @Override
  public Ending ending() {
    if (lines.isTerminated()) {
      return Ending.WHOLE;
    } else if (lines.longLine() != null) {
      return Ending.DOUBTFUL;
    }
    return lines.isCutShort() ? Ending.CUT_SHORT : Ending.WHOLE;
  }

  @Override
  public void send(Position position) {
    decoder.accept(position, place, lines);
  }
}
