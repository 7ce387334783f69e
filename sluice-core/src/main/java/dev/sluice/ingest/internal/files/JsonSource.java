package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.json.JsonFormat;
import dev.sluice.internal.json.JsonLines;
import dev.sluice.internal.json.LongLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Gathers the lines of JSON Lines into blocks. */
final class JsonSource implements RowRecords.Source<JsonSource.Block> {
  private final JsonLines lines;
  private final String name;
  private final @Nullable JsonRowColumns rowColumns;

  /** The blocks that have been filled and not given back, oldest first. */
  private final Deque<Block> filled = new ArrayDeque<>();

  /** Whether the current line is still to be put into a block. */
  private boolean pending;

  private long observedLine;

  /** Without columns, the lines can only be looked at. */
  JsonSource(JsonLines lines, String name, @Nullable JsonRowColumns rowColumns) {
    this.lines = lines;
    this.name = name;
    this.rowColumns = rowColumns;
  }

  private JsonRowColumns rowColumns() {
    return requireNonNull(rowColumns);
  }

  @Override
  public RowColumns columns() {
    return rowColumns().in(name);
  }

  @Override
  public @Nullable Block next(@Nullable Block spare, boolean mayWait) throws IOException {
    while (spare != null && filled.contains(spare)) {
      filled.remove();
    }
    if (!advance(mayWait)) {
      return null;
    }
    Block block = spare == null || spare.isLarge() ? new Block() : spare;
    block.begin();
    do {
      block.addLine();
      pending = false;
    } while (block.hasRoom() && advance(false) && block.takesLine());
    filled.add(block);
    return block;
  }

  private boolean advance(boolean mayWait) throws IOException {
    pending = pending || lines.next(mayWait);
    return pending;
  }

  @Override
  public boolean widenFor(Block block, int record) {
    return block.longLine == null
        && rowColumns()
            .widenFor(
                block.text.array(),
                block.start(record),
                block.end(record),
                () -> lookAhead(block.line(record)));
  }

  /** Shows the rows after a line, each only once. */
  private void lookAhead(long line) {
    observedLine = Math.max(observedLine, line);
    for (Block block : filled) {
      for (int record = 0; record < block.size() && block.longLine == null; record++) {
        if (block.line(record) > observedLine) {
          rowColumns().observe(block.text.array(), block.start(record), block.end(record));
          observedLine = block.line(record);
        }
      }
    }
    try {
      if (pending && lines.longLine() == null) {
        rowColumns().observe(lines.text(), lines.start(), lines.end());
      }
      lines.lookAhead(rowColumns()::observe);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Lines as the input has them, less the space at their ends. One that is too long is alone. */
  final class Block extends RowBlock {
    private long[] offsets = new long[0];
    private long lastLine;
    private InputRecords.Ending lastEnding = InputRecords.Ending.WHOLE;
    private @Nullable LongLine longLine;

    private void begin() {
      firstLine = lines.line();
      lastLine = firstLine;
      longLine = lines.longLine();
      text.clear();
      clear(longLine == null && rowColumns != null ? columns() : null);
    }

    private boolean hasRoom() {
      return longLine == null && text.size() < SIZE;
    }

    private boolean takesLine() {
      return lines.longLine() == null && lines.line() - lastLine < SIZE;
    }

    private void addLine() {
      for (; lastLine < lines.line(); lastLine++) {
        text.add('\n');
      }
      int start = text.size();
      if (longLine == null) {
        text.add(lines.text(), lines.start(), lines.end() - lines.start());
      }
      if (size() == offsets.length) {
        offsets = Arrays.copyOf(offsets, 2 * size() + 64);
      }
      offsets[size()] = lines.offset();
      addRecord(lastLine, start, text.size());
      lastEnding = InputRecords.Ending.of(lines);
    }

    @Override
    void findRecords() {}

    @Override
    Split split() {
      return JsonFormat.splitOfLines(text, firstLine);
    }

    @Override
    RowColumns.@Nullable Outcome take(int record, RowColumns wanted, Buffer row) {
      return longLine == null
          ? super.take(record, wanted, row)
          : new RowColumns.Outcome(ChangeTag.INSERT, rowColumns().tooLong());
    }

    @Override
    long offset(int record) {
      return offsets[record];
    }

    @Override
    InputRecords.Ending ending(int record) {
      return record == size() - 1 ? lastEnding : InputRecords.Ending.WHOLE;
    }

    @Override
    long checksum(int record, Checksum crc) {
      return longLine == null ? super.checksum(record, crc) : longLine.checksum();
    }

    @Override
    byte[] bytes(int record) {
      return longLine == null ? super.bytes(record) : longLine.start();
    }
  }
}
