package dev.sluice.ingest.internal.files;

import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.formats.events.EventReader;
import dev.sluice.internal.formats.events.Message;
import dev.sluice.internal.json.JsonLines;
import dev.sluice.internal.json.LongLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Lines of change events, which helper threads decode ahead. */
final class EventRecords implements InputRecords {
  private static final int BLOCK_LINES = 256;

  private final JsonLines lines;
  private final String name;
  private final EventApplier applier;
  private final EventReader<Line> reader;

  /** The value is empty if the line is over the limit. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Line(
      String input,
      long number,
      long offset,
      @Override byte[] value,
      Ending ending,
      @Nullable LongLine longLine)
      implements Message {
    @Override
    public String place() {
      return input + ", line " + number;
    }
  }

  EventRecords(JsonLines lines, String name, EventApplier applier) {
    this.lines = lines;
    this.name = name;
    this.applier = applier;
    this.reader = applier.read(this::read, BLOCK_LINES);
  }

  private @Nullable Line read(boolean mayWait) throws IOException {
    if (!lines.next(mayWait)) {
      return null;
    }
    LongLine longLine = lines.longLine();
    byte[] text =
        longLine != null
            ? Message.NONE
            : Arrays.copyOfRange(lines.text(), lines.start(), lines.end());
    return new Line(name, lines.line(), lines.offset(), text, endingOfLine(), longLine);
  }

  private Ending endingOfLine() {
    if (lines.isTerminated()) {
      return Ending.WHOLE;
    } else if (lines.longLine() != null) {
      return Ending.DOUBTFUL;
    }
    return lines.isCutShort() ? Ending.CUT_SHORT : Ending.WHOLE;
  }

  /** Shows the applier the lines that are to come. */
  void lookAhead() {
    reader.lookAhead(applier::observe);
    try {
      lines.lookAhead(
          (text, from, to) ->
              applier.observe(
                  new Line(name, 0, 0, Arrays.copyOfRange(text, from, to), Ending.WHOLE, null)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean next() throws IOException {
    return reader.next() != null;
  }

  @Override
  public long line() {
    return reader.message().number();
  }

  @Override
  public long offset() {
    return reader.message().offset();
  }

  @Override
  public long checksum(Checksum crc) {
    Line line = reader.message();
    if (line.longLine() != null) {
      return line.longLine().checksum();
    }
    crc.update(line.value());
    return crc.getValue();
  }

  @Override
  public Ending ending() {
    return reader.message().ending();
  }

  @Override
  public void send(Position position) {
    Line line = reader.message();
    if (line.longLine() != null) {
      applier.acceptLongLine(position, line.place(), line.longLine());
    } else {
      applier.accept(position, reader);
    }
  }
}
