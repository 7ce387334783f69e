package dev.sluice.internal.write;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToIntFunction;

/**
 * Writes the rows of a sorter as data files. Threads take ranges of it and share nothing. A
 * partition has one file, unless it fills that or is large enough to be shared among threads.
 */
public final class FileStage {
  /** Below this many bytes of rows, another file costs more than another thread saves. */
  private static final long LEAST_PIECE = 32 << 20;

  private final MemoryBudget budget;
  private final WriteSizes sizes;
  private final List<Destination> tables;
  private ValueObserver observer = ValueObserver.NONE;
  private AtomicLong openFiles = new AtomicLong();
  private long leastPiece = LEAST_PIECE;
  private Progress progress = Progress.NONE;

  /** Makes what takes the rows out of one thread's entries. */
  public interface Unpacking {
    KeyRange.Worker into(RollingWriter files) throws IOException;
  }

  public FileStage(MemoryBudget budget, WriteSizes sizes, List<Destination> tables) {
    this.budget = budget;
    this.sizes = sizes;
    this.tables = tables;
  }

  /** The observer sees every value that is written. */
  public FileStage observedBy(ValueObserver values) {
    observer = values;
    return this;
  }

  /** The counter goes up for each file that is opened, and down when it is closed. */
  public FileStage countingOpenFiles(AtomicLong counter) {
    openFiles = counter;
    return this;
  }

  /** Counts the rows of {@link PartitionedRows} as they are written. */
  public FileStage reportingTo(Progress rows) {
    progress = rows;
    return this;
  }

  /** Shares a partition among threads only where each gets this many bytes of rows. */
  public FileStage inPiecesOf(long leastBytes) {
    leastPiece = leastBytes;
    return this;
  }

  /** Uses the rows up. */
  public void run(PartitionedRows rows, Outcomes outcomes) throws IOException {
    run(rows.sorter(), key -> PartitionedRows.groupLength(key, 0), SingleRows::new, outcomes);
    rows.sorter().closeAndCleanup();
  }

  /**
   * For entries of any form.
   *
   * @param partition the length of the prefix that a key shares with the others of its partition
   */
  public void run(
      ExternalSorter sorter, ToIntFunction<byte[]> partition, Unpacking rows, Outcomes outcomes)
      throws IOException {
    // Merging must have ended before the encoders' memory is reserved.
    sorter.sort();
    long bytes = tables.stream().mapToLong(table -> table.portion().bytes()).sum();
    List<KeyRange> ranges =
        PartitionRanges.of(sorter, bytes, sizes.threads(), leastPiece, partition);
    try (MemoryBudget.Reservation memory =
        budget.reserve(new ByteSize(sizes.reserved()), "encoding row groups")) {
      KeyRange.forEach(
          "write",
          sorter,
          sizes.threads(),
          ranges,
          () -> {
            try (Closer undo = new Closer()) {
              KeyRange.Worker worker =
                  rows.into(
                      undo.add(
                          new RollingWriter(sizes, observer, outcomes.newWriter(), openFiles)));
              undo.transfer();
              return worker;
            }
          });
    }
  }

  /** Unpacks {@link PartitionedRows}. */
  private final class SingleRows implements KeyRange.Worker {
    private final RollingWriter files;
    private Buffer rowKey = new Buffer(0);
    private Buffer lastKey = new Buffer(0);
    private int lastTable = -1;
    private int unreported;

    SingleRows(RollingWriter files) {
      this.files = files;
    }

    @Override
    public void see(ExternalSorter.EntryIterator entry) throws IOException {
      Slice key = entry.key();
      Destination table = tables.get(TableNumbers.of(key));
      if (table.isKeyed()) {
        PartitionedRows.rowKey(table, key, rowKey);
        if (table.number() == lastTable && isSuperseded(table)) {
          return;
        }
      }
      int start = PartitionedRows.PARTITION_START;
      files.moveTo(
          table,
          key.array(),
          key.offset() + start,
          PartitionedRows.groupLength(key.array(), key.offset()) - start);
      Slice row = entry.value();
      files.add(key, row.array(), row.offset(), row.length());
      if (++unreported == 1 << 14) {
        report();
      }
      if (table.isKeyed()) {
        files.noteKey(rowKey);
        Buffer spare = lastKey;
        lastKey = rowKey;
        rowKey = spare;
        lastTable = table.number();
      }
    }

    /** Whether the row that was just written is a later version of this one. */
    private boolean isSuperseded(Destination table) {
      int version = table.portion().versionBytes();
      if (version == 0 || lastKey.size() != rowKey.size()) {
        return false;
      }
      int size = rowKey.size();
      int differs = Arrays.mismatch(lastKey.array(), 0, size, rowKey.array(), 0, size);
      if (differs < size - version
          || Byte.compareUnsigned(lastKey.array()[differs], rowKey.array()[differs]) > 0) {
        return false;
      }
      Versions.checkSameSender(
          table.name(),
          Versions.sender(lastKey.array(), size),
          Versions.sender(rowKey.array(), size));
      return true;
    }

    @Override
    public void endRange() throws IOException {
      files.endFile();
      lastTable = -1;
      report();
    }

    private void report() {
      progress.advance(unreported);
      unreported = 0;
    }

    @Override
    public void close() throws IOException {
      files.close();
    }
  }
}
