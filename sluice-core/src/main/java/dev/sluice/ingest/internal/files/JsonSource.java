package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.formats.json.JsonFormat;
import dev.sluice.internal.io.ReadAhead;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers the lines of JSON Lines into blocks. */
final class JsonSource implements RowRecords.Source {
  private final JsonLines lines;
  private final String name;
  private final @Nullable JsonRowColumns rowColumns;
  private long observedLine;

  /** Without columns, the lines can only be looked at. */
  JsonSource(JsonLines lines, String name, @Nullable JsonRowColumns rowColumns) {
    this.lines = lines;
    this.name = name;
    this.rowColumns = rowColumns;
  }

  @Override
  public RowColumns columns() {
    return requireNonNull(rowColumns).in(name);
  }

  /** The text keeps its blank lines, by which a decoder numbers the rows. */
  @Override
  public @Nullable RowBlock next(@Nullable RowBlock spare, boolean mayWait) throws IOException {
    TextRecord first = lines.next(mayWait);
    if (first == null) {
      return null;
    }
    RowBlock block = RowBlock.reusing(spare);
    long number = first.line();
    for (TextRecord line = first; line != null; ) {
      for (; number < line.line(); number++) {
        block.text.add('\n');
      }
      block.records.add(line.copiedTo(block.text));
      line =
          line.longLine() == null && block.text.size() < RowBlock.SIZE ? lines.next(false) : null;
    }
    return block.filled(
        block.records.size(),
        () -> JsonFormat.splitOfLines(block.text, first.line()),
        rowColumns == null ? null : columns());
  }

  @Override
  public boolean widenFor(TextRecord row, ReadAhead<RowBlock> taken) {
    return requireNonNull(rowColumns)
        .widenFor(row, () -> lookAhead(row.line(), taken.unfinished()));
  }

  /** Shows the rows after a line, each only once. */
  private void lookAhead(long after, List<RowBlock> blocks) {
    JsonRowColumns observer = requireNonNull(rowColumns);
    for (RowBlock block : blocks) {
      for (TextRecord line : block.records) {
        if (line.line() > Math.max(observedLine, after)) {
          observer.observe(line);
          observedLine = line.line();
        }
      }
    }
    lines.lookAhead(observer::observe);
  }
}
