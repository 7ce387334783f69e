package dev.sluice.ingest.internal.write;

import dev.sluice.MemoryBudget;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.Places;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.parquet.DataFileWriter;
import dev.sluice.internal.parquet.ParquetLayout;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.parquet.RowGroupEncoder;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Writes a batch's rows. Each thread has one file open, for one partition, and hands it to a pool
 * to be closed. The footers that wait there are bounded in bytes.
 */
public final class FileStage {
  /**
   * Syncing and uploading are waiting, not work, so these are beside the threads that the user
   * allows.
   */
  private static final int CLOSING_THREADS = 4;

  private static final int MOST_CLOSING = 8;
  private static final int SHARE = 30;

  /** Asking a file for its size is not free. */
  private static final int ROWS_BETWEEN_CHECKS = 64;

  private final IngestContext context;
  private final List<Destination> tables;
  private final int threads;
  private final int groupBytes;
  private final int groupRows;
  private final long footerBytes;
  private final AtomicLong openFiles;

  /** The counter goes up for each file that is opened, and down when it is closed. */
  public FileStage(
      IngestContext context, List<Destination> tables, int largestRow, AtomicLong openFiles) {
    this.openFiles = openFiles;
    this.context = context;
    this.tables = tables;
    this.threads =
        Bytes.clamp(context.percent(SHARE) / (4L * largestRow + 1), 1, context.threads());
    long share = context.percent(SHARE) / threads;
    // A group is held as rows and again encoded, with its index, two pages and the footers.
    long largestTable = tables.stream().mapToLong(table -> table.portion().bytes()).max().orElse(0);
    this.groupBytes = Bytes.clamp(Math.min(share / 4, 2 * largestTable), 1 << 10, 1 << 29);
    this.groupRows = Bytes.clamp(share / 6 / RowGroupEncoder.BYTES_PER_ROW, 1, 1 << 20);
    this.footerBytes = share / 6;
  }

  public void run(PartitionedRows rows, Outcomes outcomes) throws IOException {
    // Merging must have ended before the encoders' memory is reserved.
    rows.sorter().sort();
    ExecutorService closers =
        Executors.newFixedThreadPool(CLOSING_THREADS, task -> new Thread(task, "sluice-close"));
    try (MemoryBudget.Reservation memory =
        context.reserve(context.percent(SHARE), "encoding rows")) {
      KeyRange.forEach(
          "write",
          rows.sorter(),
          threads,
          key -> PartitionedRows.groupLength(key, 0),
          () -> new Worker(outcomes.newWriter(), closers));
    } finally {
      closers.shutdown();
    }
    rows.sorter().closeAndCleanup();
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Closing(
      Destination table, byte[] partition, RowFile file, CompletableFuture<DataFile> entry) {}

  private final class Worker implements KeyRange.Worker {
    private final Outcomes.Writer outcomes;
    private final Executor closers;
    private final Buffer group = new Buffer(0);
    private final Buffer rowKey = new Buffer(0);
    private final Buffer nextKey = new Buffer(0);
    private final Deque<Closing> closing = new ArrayDeque<>();
    private Destination table = tables.get(0);
    private @Nullable Encoding encoding;
    private @Nullable RowFile file;
    private long fileId;
    private int position;

    private record Encoding(ParquetLayout layout, RowBatch batch, RowGroupEncoder encoder) {}

    Worker(Outcomes.Writer outcomes, Executor closers) {
      this.outcomes = outcomes;
      this.closers = closers;
    }

    @Override
    public void see(ExternalSorter.EntryIterator entry) throws IOException {
      Slice key = entry.key();
      if (isSuperseded(key)) {
        Versions.checkSameSender(
            table.name(),
            Versions.sender(rowKey.array(), rowKey.size()),
            Versions.sender(nextKey.array(), nextKey.size()));
        return;
      }
      int length = PartitionedRows.groupLength(key.array(), key.offset());
      if (file == null
          || !group.holds(key.array(), key.offset(), length)
          || (position % ROWS_BETWEEN_CHECKS == 0
              && (file.bytes() >= table.fileBytes() || file.heldBytes() > footerBytes))) {
        endRange();
        group.set(key.array(), key.offset(), length);
        file = open(tables.get(TableNumbers.of(key)));
        openFiles.incrementAndGet();
      }
      file.add(entry.value());
      if (table.isKeyed()) {
        PartitionedRows.rowKey(table, key, rowKey);
        outcomes.written(table, rowKey.array(), 0, rowKey.size(), fileId, position);
      }
      position++;
    }

    /** Whether the row that was just written is a later version of this one. */
    private boolean isSuperseded(Slice key) {
      int version = table.portion().versionBytes();
      if (version == 0
          || file == null
          || !table.isKeyed()
          || TableNumbers.of(key) != table.number()) {
        return false;
      }
      PartitionedRows.rowKey(table, key, nextKey);
      int differs =
          Arrays.mismatch(rowKey.array(), 0, rowKey.size(), nextKey.array(), 0, nextKey.size());
      return rowKey.size() == nextKey.size()
          && differs >= rowKey.size() - version
          && Byte.compareUnsigned(rowKey.array()[differs], nextKey.array()[differs]) < 0;
    }

    @SuppressWarnings("ReferenceEquality") // A batch has one object for each table.
    private RowFile open(Destination next) throws IOException {
      if (next != table) {
        releaseEncoder();
        table = next;
      }
      StructLike partition = table.partition(group.array(), PartitionedRows.PARTITION_START);
      OutputFile out = table.files().inPartition(table.spec(), partition, ".parquet");
      fileId = Places.fileId(out.location());
      position = 0;
      int bytes =
          Bytes.clamp(
              Math.min(
                  table.groupBytes(), Math.min(table.fileBytes() / 2, 2 * table.portion().bytes())),
              1 << 10,
              groupBytes);
      if (encoding == null) {
        ParquetLayout layout = new ParquetLayout(table.schema());
        int rows = Math.min(groupRows, layout.isFlat() ? table.portion().events() : bytes);
        encoding =
            new Encoding(
                layout,
                new RowBatch(bytes, rows),
                new RowGroupEncoder(layout, table.codec(), rows, ValueObserver.NONE));
      }
      return new RowFile(
          table,
          partition,
          new DataFileWriter(out, encoding.layout()),
          encoding.batch(),
          encoding.encoder());
    }

    @Override
    public void endRange() throws IOException {
      RowFile full = file;
      if (full != null) {
        full.flush();
        closing.add(
            new Closing(
                table,
                group.toByteArray(),
                full,
                CompletableFuture.supplyAsync(() -> Failures.explaining(full::finish), closers)));
        file = null;
      }
      while (closing.size() > MOST_CLOSING
          || closing.stream().mapToLong(each -> each.file().heldBytes()).sum() > footerBytes) {
        listOldest();
      }
    }

    private void listOldest() throws IOException {
      Closing oldest = closing.remove();
      openFiles.decrementAndGet();
      try (RowFile finished = oldest.file()) {
        outcomes.file(oldest.table(), oldest.partition(), oldest.entry().join());
      }
    }

    private void releaseEncoder() {
      if (encoding != null) {
        encoding.encoder().close();
        encoding = null;
      }
    }

    @Override
    public void close() throws IOException {
      try (Closer closer = new Closer()) {
        closer.add(outcomes);
        closer.add(this::releaseEncoder);
        closing.forEach(each -> closer.add(this::listOldest));
        if (file != null) {
          closer.add(file);
        }
      }
    }
  }
}
