package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.StoredList;
import dev.sluice.internal.scan.FileRows;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The live rows of added files, read as they are sent. A chunk is a run of row ranges of files. */
final class StreamedChanges implements ChangeSource {
  /** About how much longer values are as text than in a compressed file. */
  private static final int EXPANSION = 4;

  private final ChangePlan plan;
  private final LiveRows live;

  StreamedChanges(LiveRows live) {
    this.plan = live.plan;
    this.live = live;
  }

  @Override
  public void cut(long chunkBytes, StoredList<Cut> cuts) throws IOException {
    long overhead = CellRows.textOverhead(plan.schema());

    Cut open = null;
    long room = 0;
    for (FileTask task : plan.tasks()) {
      StoredFile file = task.file();
      long rowBytes = overhead + EXPANSION * file.bytes() / Math.max(1, file.rows());
      boolean divisible = task.isDivisible(plan.schema());
      // Both sides of a cut read the pages that it crosses, so it must gain half a chunk.
      boolean startsWhole =
          !divisible || (room < chunkBytes / 2 && rowBytes * file.rows() <= chunkBytes);
      for (long done = 0; done < file.rows(); ) {
        if (open != null && room < (startsWhole ? rowBytes * file.rows() : rowBytes)) {
          cuts.add(open);
          open = null;
        }
        if (open == null) {
          open = new Cut(task.number(), "", done, 0);
          room = chunkBytes;
        }
        long taken =
            divisible ? Math.min(file.rows() - done, Math.max(1, room / rowBytes)) : file.rows();
        open = new Cut(open.file(), "", open.skip(), open.rows() + taken);
        room -= taken * rowBytes;
        done += taken;
      }
    }
    if (open != null) {
      cuts.add(open);
    }
  }

  @Override
  public CellRows read(Cut cut) throws IOException {
    return new Rows(cut, plan.tasks().size());
  }

  @Override
  public long readerBytes() {
    FileTask largest = null;
    for (FileTask task : plan.tasks()) {
      largest = largest == null || task.file().bytes() > largest.file().bytes() ? task : largest;
    }
    return largest == null ? 0 : live.files.cost(largest, plan.schema()).memory();
  }

  @Override
  public long deletes() {
    return 0;
  }

  @Override
  public String firstDelete() {
    return "";
  }

  private final class Rows extends CellRows {
    private final long fileCount;
    private long nextFile;
    private long skip;
    private long left;
    private @Nullable FileRows rows;

    Rows(Cut cut, long fileCount) {
      super(plan.schema());
      this.fileCount = fileCount;
      this.nextFile = cut.file();
      this.skip = cut.skip();
      this.left = cut.rows();
    }

    @Override
    protected boolean move() throws IOException {
      while (rows == null || !rows.next()) {
        close();
        if (left == 0 || nextFile == fileCount) {
          return false;
        }
        FileTask task = plan.tasks().get(nextFile++);
        long taken = Math.min(left, task.file().rows() - skip);
        BitSet wanted = live.at(task, Side.TO, skip, skip + taken);
        rows = wanted.isEmpty() ? null : live.files.open(task, plan.schema(), wanted);
        left -= taken;
        skip = 0;
      }
      return true;
    }

    @Override
    public boolean isDelete() {
      return false;
    }

    @Override
    public RowView cells() {
      return requireNonNull(rows, "There is no current row").cells();
    }

    @Override
    public @Nullable ColumnBatch batch() {
      return requireNonNull(rows, "There is no current row").batch();
    }

    @Override
    public void close() throws IOException {
      try (FileRows open = rows) {
        rows = null;
      }
    }
  }
}
