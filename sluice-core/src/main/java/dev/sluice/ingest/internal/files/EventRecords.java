package dev.sluice.ingest.internal.files;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.formats.events.EventReader;
import dev.sluice.internal.formats.events.Message;
import dev.sluice.internal.json.JsonLines;
import dev.sluice.internal.json.LongLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Lines of change events, which helper threads decode ahead. */
final class EventRecords implements InputRecords {
  private static final int CHUNK = 32 << 10;

  private final JsonLines lines;
  private final String name;
  private final EventApplier applier;
  private final EventReader<Line> reader;

  /** Hold the text of the lines that were read ahead, the oldest first. */
  private final Deque<Chunk> chunks = new ArrayDeque<>();

  private long currentLine;

  private static final class Chunk {
    final Buffer text = new Buffer(CHUNK);
    long lastLine;
  }

  /** The value is empty if the line is over the limit. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Line(
      String input,
      long number,
      long offset,
      @Override byte[] data,
      @Override int start,
      @Override int length,
      Ending ending,
      @Nullable LongLine longLine)
      implements Message {
    @Override
    public byte[] value() {
      return Arrays.copyOfRange(data, start, start + length);
    }

    @Override
    public String place() {
      return input + ", line " + number;
    }
  }

  EventRecords(JsonLines lines, String name, EventApplier applier) {
    this.lines = lines;
    this.name = name;
    this.applier = applier;
    this.reader = applier.read(this::read);
  }

  private @Nullable Line read(boolean mayWait) throws IOException {
    if (!lines.next(mayWait)) {
      return null;
    }
    LongLine longLine = lines.longLine();
    int length = longLine != null ? 0 : lines.end() - lines.start();
    Buffer text = length > CHUNK ? new Buffer(length) : roomFor(length);
    int start = text.size();
    text.add(lines.text(), lines.start(), length);
    return new Line(
        name,
        lines.line(),
        lines.offset(),
        text.array(),
        start,
        length,
        Ending.of(lines),
        longLine);
  }

  private Buffer roomFor(int length) {
    Chunk chunk = chunks.peekLast();
    if (chunk == null || chunk.text.size() + length > CHUNK) {
      boolean isFree = chunk != null && chunks.getFirst().lastLine < currentLine;
      chunk = isFree ? chunks.removeFirst() : new Chunk();
      chunk.text.clear();
      chunks.add(chunk);
    }
    chunk.lastLine = lines.line();
    return chunk.text;
  }

  /** Shows the applier the lines that are to come. */
  void lookAhead() {
    reader.lookAhead(applier::observe);
    try {
      lines.lookAhead(
          (text, from, to) ->
              applier.observe(new Line(name, 0, 0, text, from, to - from, Ending.WHOLE, null)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean next() throws IOException {
    Line line = reader.next();
    currentLine = line == null ? currentLine : line.number();
    return line != null;
  }

  @Override
  public long line() {
    return currentLine;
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
    crc.update(line.data(), line.start(), line.length());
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
