package dev.sluice.changes.internal;

import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.StoredList;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/**
 * Changes in a sorter, netted as they are read. A chunk is a range of keys.
 *
 * <p>The first reading is done in parallel, and leaves marks. With them the chunks are cut just as
 * they would be row by row, but only the rows around each cut are read again. The marks of one
 * thread take under 256 KiB.
 */
final class SortedChanges implements ChangeSource {
  private static final int MOST_MARKS_IN_RANGE = 1024;

  /** Fewer rows than this are read sooner than a seek is done. */
  private static final int LEAST_ROWS_TO_SKIP = 1024;

  private final Schema schema;
  private final List<Integer> key;
  private final Groups groups;
  private final Supplier<Netting> netting;
  private final long overhead;
  private final List<Mark> marks = new ArrayList<>();
  private long deletes;
  private String firstDelete = "";

  /** The first row of a group, and how many rows and bytes come before it. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Mark(byte[] group, long rows, long bytes) {}

  /** What one range of groups holds. Its marks count from its own start. */
  private static final class Range {
    final List<Mark> marks = new ArrayList<>();
    long rows;
    long bytes;
    long deletes;
    String firstDelete = "";
  }

  /**
   * Reads everything once, so that a window that cannot be netted fails before any of it is sent.
   */
  SortedChanges(Schema schema, List<Integer> key, Groups groups, Supplier<Netting> netting)
      throws IOException {
    this.schema = schema;
    this.key = key;
    this.groups = groups;
    this.netting = netting;
    this.overhead = CellRows.textOverhead(schema);
    long rows = 0;
    long bytes = 0;
    for (Range range : groups.inRanges(this::survey)) {
      for (Mark mark : range.marks) {
        marks.add(new Mark(mark.group(), rows + mark.rows(), bytes + mark.bytes()));
      }
      rows += range.rows;
      bytes += range.bytes;
      firstDelete = deletes == 0 ? range.firstDelete : firstDelete;
      deletes += range.deletes;
    }
  }

  private Range survey(Groups.Reader reader) throws IOException {
    Range range = new Range();
    long step = LEAST_ROWS_TO_SKIP;
    long nextMark = 0;
    try (Rows rows = new Rows(reader)) {
      for (; rows.advance(); range.rows++, range.bytes += rows.bytes()) {
        if (range.rows >= nextMark && rows.copy == 0) {
          if (range.marks.size() == MOST_MARKS_IN_RANGE) {
            for (int i = 1; i < range.marks.size(); i++) {
              range.marks.remove(i);
            }
            step *= 2;
          }
          range.marks.add(new Mark(rows.reader.group.toByteArray(), range.rows, range.bytes));
          nextMark = range.rows + step;
        }
        if (rows.isDelete() && range.deletes++ == 0) {
          rows.show();
          range.firstDelete = RowText.identify(schema, key, rows.cells());
        }
      }
    }
    return range;
  }

  @Override
  public void cut(long chunkBytes, StoredList<Cut> cuts) throws IOException {
    try (Rows rows = new Rows(groups.from(new byte[0]))) {
      // What comes before the current row.
      long count = 0;
      long bytes = 0;
      int reached = 0;
      for (boolean more = rows.advance(); more; ) {
        String start = Base64.getEncoder().encodeToString(rows.reader.group.toByteArray());
        long skip = rows.copy;
        long first = count;
        long before = bytes;
        while (reached + 1 < marks.size()
            && marks.get(reached + 1).bytes() - before <= chunkBytes) {
          reached++;
        }
        Mark mark = marks.get(reached);
        if (mark.rows() - count >= LEAST_ROWS_TO_SKIP) {
          rows.seek(mark.group());
          more = rows.advance();
          count = mark.rows();
          bytes = mark.bytes();
        }
        while (more && (count == first || bytes - before + rows.bytes() <= chunkBytes)) {
          bytes += rows.bytes();
          count++;
          more = rows.advance();
        }
        cuts.add(new Cut(0, start, skip, count - first));
      }
    }
  }

  @Override
  public CellRows read(Cut cut) throws IOException {
    try (Closer undo = new Closer()) {
      Rows rows = new Rows(undo.add(groups.from(Base64.getDecoder().decode(cut.key()))));
      for (long skipped = 0; skipped < cut.skip(); skipped++) {
        rows.advance();
      }
      rows.left = cut.rows();
      undo.transfer();
      return rows;
    }
  }

  @Override
  public long deletes() {
    return deletes;
  }

  @Override
  public String firstDelete() {
    return firstDelete;
  }

  private final class Rows extends CellRows {
    private final Netting net = netting.get();

    private final RowView row = new RowView(schema.columns().size());
    private final int[] outsideKey;
    private final Groups.Reader reader;
    private long left;
    private long copies;
    private long copy;

    Rows(Groups.Reader reader) {
      super(schema);
      this.outsideKey =
          IntStream.range(0, row.columns())
              .filter(
                  column -> !key.isEmpty() && !key.contains(schema.columns().get(column).fieldId()))
              .toArray();
      this.reader = reader;
    }

    @Override
    protected boolean move() throws IOException {
      if (left == 0 || !advance()) {
        return false;
      }
      left--;
      show();
      return true;
    }

    /** Moves to just before a group's first row. */
    void seek(byte[] start) throws IOException {
      reader.seek(start);
      copies = 0;
    }

    /** About how long the row is as text. */
    long bytes() {
      return overhead + net.row.size();
    }

    void show() {
      row.view(net.row);
      for (int i = 0; net.delete && i < outsideKey.length; i++) {
        row.setNull(outsideKey[i]);
      }
    }

    boolean advance() throws IOException {
      copy++;
      while (copy >= copies && reader.hasNext()) {
        net.begin();
        reader.next(net);
        copies = net.end();
        copy = 0;
      }
      return copy < copies;
    }

    @Override
    public boolean isDelete() {
      return net.delete;
    }

    @Override
    public RowView cells() {
      return row;
    }

    @Override
    public void close() throws IOException {
      reader.close();
    }
  }
}
