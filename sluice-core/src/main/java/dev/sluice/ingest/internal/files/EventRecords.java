package dev.sluice.ingest.internal.files;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.formats.events.EventReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Lines of change events, which helper threads decode ahead. */
final class EventRecords implements InputRecords {
  private static final int CHUNK = 32 << 10;

  private final JsonLines lines;
  private final EventApplier applier;
  private final EventReader<TextRecord> reader;

  /** Hold the text of the lines that were read ahead, the oldest first. */
  private final Deque<Chunk> chunks = new ArrayDeque<>();

  private long currentLine;

  private static final class Chunk {
    final Buffer text = new Buffer(CHUNK);
    long lastLine;
  }

  EventRecords(JsonLines lines, EventApplier applier) {
    this.lines = lines;
    this.applier = applier;
    this.reader = applier.read(this::read, lines::lookAhead);
  }

  private @Nullable TextRecord read(boolean mayWait) throws IOException {
    TextRecord line = lines.next(mayWait);
    return line == null ? null : line.copiedTo(roomFor(line));
  }

  private Buffer roomFor(TextRecord line) {
    Chunk chunk = chunks.peekLast();
    if (line.length() > CHUNK) {
      return new Buffer(line.length());
    } else if (chunk == null || chunk.text.size() + line.length() > CHUNK) {
      boolean isFree = chunk != null && chunks.getFirst().lastLine < currentLine;
      chunk = isFree ? chunks.removeFirst() : new Chunk();
      chunk.text.clear();
      chunks.add(chunk);
    }
    chunk.lastLine = line.line();
    return chunk.text;
  }

  @Override
  public @Nullable TextRecord next() throws IOException {
    TextRecord line = reader.next();
    currentLine = line == null ? currentLine : line.line();
    return line;
  }

  @Override
  public void send(Position position) {
    TextRecord line = reader.message();
    if (line.longLine() != null) {
      applier.acceptLongLine(position, line.place(), line.longLine());
    } else {
      applier.accept(position, reader);
    }
  }
}
