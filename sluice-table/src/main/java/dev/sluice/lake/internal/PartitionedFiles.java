package dev.sluice.lake.internal;

import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.parquet.DataFileWriter;
import dev.sluice.internal.parquet.ParquetLayout;
import dev.sluice.internal.parquet.RowGroup;
import dev.sluice.internal.row.Values;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Turns row groups, which any thread may encode, into one file for each partition, and more only
 * when a file reaches its target size.
 *
 * <p>Row groups are numbered in partition order and written in that order, so one file is open at a
 * time. Those that are ready early wait, up to a limit in bytes. Finished files are closed and
 * synced on other threads.
 */
public final class PartitionedFiles implements Closeable {
  /** Syncing is waiting, not work, so these do not count among the threads that the user allows. */
  private static final int CLOSING_THREADS = 4;

  private final PartitionSpec spec;
  private final SortOrder order;
  private final MetricsConfig metrics;
  private final ParquetLayout layout;
  private final NewFiles names;
  private final Limits limits;
  private final ManifestSpool manifests;
  private final ExecutorService closers =
      Executors.newFixedThreadPool(CLOSING_THREADS, task -> new Thread(task, "sluice-close"));

  // Guarded by this.
  private final Map<Long, Waiting> waiting = new HashMap<>();
  private long waitingBytes;
  private long nextNumber;
  private boolean writing;

  // Used by the one thread that is writing.
  private final Deque<Closing> closing = new ArrayDeque<>();
  private long closingFooterBytes;
  private @Nullable DataFileWriter open;
  private byte[] openPartition = new byte[0];

  /**
   * The sizes at which files are cut and threads held up.
   *
   * @param waitingBytes memory for row groups that are ready before their turn
   * @param footerBytes memory for the footers of the open file and of those being closed
   */
  public record Limits(long fileBytes, long waitingBytes, long footerBytes) {}

  @SuppressWarnings("ArrayRecordComponent")
  private record Waiting(byte[] partition, RowGroup group, long bytes) {}

  private record Closing(DataFileWriter file, Future<DataFile> entry) {}

  /** The order is the one that the rows of each partition come in. */
  public PartitionedFiles(
      Table table, ParquetLayout layout, SortOrder order, NewFiles names, Limits limits) {
    this.order = order;
    this.spec = table.spec();
    this.metrics = MetricsConfig.forTable(table);
    this.layout = layout;
    this.names = names;
    this.limits = limits;
    this.manifests = new ManifestSpool(table, spec, names);
  }

  /** Takes row group number 0, 1, 2 and so on, with its partition's cells in a padded array. */
  public void add(long number, byte[] partition, RowGroup group)
      throws IOException, InterruptedException {
    Waiting ready = new Waiting(partition, group, group.bytes() + group.footerBytes());
    synchronized (this) {
      while ((writing || number != nextNumber)
          && waitingBytes + ready.bytes() > limits.waitingBytes()) {
        wait();
      }
      waiting.put(number, ready);
      waitingBytes += ready.bytes();
      if (writing) {
        return;
      }
      writing = true;
    }
    for (Waiting next = takeNext(); next != null; next = takeNext()) {
      write(next.partition(), next.group());
    }
  }

  private synchronized @Nullable Waiting takeNext() {
    Waiting next = waiting.remove(nextNumber);
    if (next == null) {
      writing = false;
    } else {
      nextNumber++;
      waitingBytes -= next.bytes();
    }
    notifyAll();
    return next;
  }

  private void write(byte[] partition, RowGroup group) throws IOException {
    if (open != null
        && (!Arrays.equals(partition, openPartition)
            || open.bytes() + group.bytes() > limits.fileBytes()
            || open.footerBytes() + group.footerBytes() > limits.footerBytes())) {
      closeOpenFile();
    }
    long footers = group.footerBytes() + (open == null ? 0 : open.footerBytes());
    while (!closing.isEmpty()
        && (closing.size() > 2 * CLOSING_THREADS
            || closingFooterBytes + footers > limits.footerBytes())) {
      listOldest();
    }
    if (open == null) {
      openPartition = partition;
      open = new DataFileWriter(names.inPartition(spec, openPartition(), ".parquet"), layout);
    }
    open.add(group);
  }

  private StructLike openPartition() {
    return Values.readStruct(spec.partitionType(), openPartition, 0);
  }

  private void closeOpenFile() throws IOException {
    DataFileWriter file = open;
    if (file == null) {
      return;
    }
    StructLike partition = openPartition();
    closing.add(
        new Closing(file, closers.submit(() -> file.finish(spec, partition, order, metrics))));
    closingFooterBytes += file.footerBytes();
    open = null;
  }

  private void listOldest() throws IOException {
    try {
      manifests.add(closing.element().entry().get());
      closingFooterBytes -= closing.remove().file().footerBytes();
    } catch (ExecutionException e) {
      Workers.rethrow(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      Workers.checkInterrupt();
    }
  }

  /** Call when every row group has been added. Every file is then whole and synced. */
  public AddedFiles finish() throws IOException {
    closeOpenFile();
    while (!closing.isEmpty()) {
      listOldest();
    }
    return manifests.finish();
  }

  @Override
  public void close() throws IOException {
    try (Closer closer = new Closer()) {
      closer.add(manifests);
      closing.forEach(each -> closer.add(each.file()));
      if (open != null) {
        closer.add(open);
      }
      closers.shutdown();
      closers.awaitTermination(1, TimeUnit.HOURS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
