package dev.sluice.internal.write;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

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
  private @Nullable Placed placed;
  private Predicate<Destination> dropsVersions = table -> false;

  /** Makes what takes the rows out of one thread's entries. */
  public interface Unpacking {
    KeyRange.Worker into(RollingWriter files) throws IOException;
  }

  /** Hears where the row with a key has gone. */
  public interface Placed {
    void add(Destination table, Slice key, Slice place) throws IOException;
  }

  public FileStage(MemoryBudget budget, WriteSizes sizes, List<Destination> tables) {
    this.budget = budget;
    this.sizes = sizes;
    this.tables = tables;
  }

  /** One that encodes in this much memory, once all rows of these tables have been added up. */
  public static FileStage within(
      MemoryBudget budget, long memory, int threads, List<Destination> tables) {
    int largestRow = tables.stream().mapToInt(table -> table.volume().largestRow()).max().orElse(0);
    return new FileStage(
        budget, WriteSizes.of(memory, threads, largestRow, 0).atMost(memory), tables);
  }

  /**
   * In these tables keys end with {@link Versions}, newest first, and a row that follows a newer
   * one is left out.
   */
  public FileStage droppingOldVersions(Predicate<Destination> versioned) {
    dropsVersions = versioned;
    return this;
  }

  /**
   * Writes on the caller's thread alone, and passes places on at once instead of sorting them among
   * the outcomes.
   */
  public FileStage passingPlacesTo(Placed receiver) {
    placed = receiver;
    return this;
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
    run(rows.sorter, key -> PartitionedRows.groupLength(key, 0), KeyedRows::new, outcomes);
    rows.sorter.closeAndCleanup();
  }

  /**
   * For entries of any form. It leaves the outcomes sorted.
   *
   * @param partition the length of the prefix that a key shares with the others of its partition
   */
  public void run(
      ExternalSorter sorter, ToIntFunction<byte[]> partition, Unpacking rows, Outcomes outcomes)
      throws IOException {
    // Merging must have ended before the encoders' memory is reserved.
    sorter.sort();
    long bytes = tables.stream().mapToLong(table -> table.volume().bytes()).sum();
    List<KeyRange> ranges =
        PartitionRanges.of(sorter, bytes, sizes.threads(), leastPiece, partition);
    Failures.Attempt<KeyRange.Worker> workers =
        () -> {
          try (Closer undo = new Closer()) {
            KeyRange.Worker worker =
                rows.into(
                    undo.add(new RollingWriter(sizes, observer, outcomes.newWriter(), openFiles)));
            undo.transfer();
            return worker;
          }
        };
    try (MemoryBudget.Reservation memory =
        budget.reserve(new ByteSize(sizes.reserved()), "encoding row groups")) {
      if (placed == null) {
        KeyRange.forEach("write", sorter, sizes.threads(), ranges, workers);
      } else {
        try (ExternalSorter.EntryIterator entries = sorter.newIterator();
            KeyRange.Worker worker = workers.run()) {
          worker.run(KeyRange.ALL, entries);
        }
      }
    }
    outcomes.sorter().sort();
  }

  /** Unpacks {@link PartitionedRows}. */
  private final class KeyedRows implements KeyRange.Worker {
    private final RollingWriter files;
    private final Placed places;
    private final Buffer place = new Buffer(Places.BYTES);
    private final Buffer lastKey = new Buffer(0);
    private int unreported;

    KeyedRows(RollingWriter files) {
      this.files = files;
      this.places = placed != null ? placed : files.outcomes::written;
    }

    @Override
    public void run(KeyRange range, ExternalSorter.EntryIterator entries) throws IOException {
      int lastTable = -1;
      boolean versioned = false;
      for (boolean more = range.first(entries); more; more = range.next(entries)) {
        Slice key = entries.key();
        Destination table = tables.get(TableNumbers.of(key));
        if (table.number() != lastTable) {
          lastTable = table.number();
          versioned = table.isKeyed() && dropsVersions.test(table);
          lastKey.clear();
        }
        for (SegmentReader rows = new SegmentReader(entries.value()); rows.next(); ) {
          if (!versioned || !isSuperseded(table, rows.key())) {
            write(table, key, rows);
          }
        }
      }
      files.endFile();
      report();
    }

    private void write(Destination table, Slice entry, SegmentReader row) throws IOException {
      int start = PartitionedRows.PARTITION_START;
      files.moveTo(
          table,
          entry.array(),
          entry.offset() + start,
          PartitionedRows.groupLength(entry.array(), entry.offset()) - start);
      files.add(entry, row.row());
      if (table.isKeyed()) {
        files.lastPlace(place);
        places.add(table, row.key(), Slice.of(place));
      }
      if (++unreported == 1 << 14) {
        report();
      }
    }

    /** Whether the row that was last written is a later version of this one. */
    private boolean isSuperseded(Destination table, Slice key) {
      int size = key.length();
      int end = key.offset() + size;
      int differs =
          lastKey.size() != size
              ? -1
              : Arrays.mismatch(lastKey.array(), 0, size, key.array(), key.offset(), end);
      if (differs < size - Versions.BYTES
          || Byte.compareUnsigned(lastKey.array()[differs], key.array()[key.offset() + differs])
              > 0) {
        key.copyTo(lastKey);
        return false;
      }
      Versions.checkSameSender(
          table.name(), Versions.sender(lastKey.array(), size), Versions.sender(key.array(), end));
      return true;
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
