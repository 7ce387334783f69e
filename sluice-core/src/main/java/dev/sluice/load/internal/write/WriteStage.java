package dev.sluice.load.internal.write;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.FileStage;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.RollingWriter;
import dev.sluice.internal.write.WriteSizes;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.load.internal.stage.Segments;
import dev.sluice.load.internal.stage.Staged;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.Slice;
import dev.sluice.sort.SorterOptions;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/** Writes the surviving rows as data files and manifests, sorted if the table has an order. */
public final class WriteStage {

  private final Table table;
  private final Staged staged;
  private final Destination destination;
  private final LoadMemory memory;
  private final Progress progress;
  private final ValueObserver observer;
  private Checksum lost = Checksum.EMPTY;

  public WriteStage(
      TableIdentifier name,
      Table table,
      Staged staged,
      NewFiles names,
      LoadMemory memory,
      Progress progress,
      ValueObserver observer) {
    this.table = table;
    this.staged = staged;
    this.destination = Destination.of(Destination.Target.only(name), table, names);
    this.memory = memory;
    this.progress = progress;
    this.observer = observer;
  }

  public Written run(DiskSorter rows, DiskSorter dropped, boolean checksum, Sorters scratch)
      throws IOException {
    boolean sorted = destination.order().isSorted();
    progress.stage(sorted ? "sort" : "write", staged.parsed().rows(), Progress.Unit.ROWS);
    Storage[] hashed = checksum ? Storage.of(table.schema()) : null;

    long readerBytes = rows.iteratorBytes() + dropped.iteratorBytes() + staged.largestRow();
    long listBytes =
        Math.max(SorterOptions.LEAST_PER_THREAD.bytes(), memory.share(Share.NEW_FILES));
    Outcomes outcomes = new Outcomes(scratch.create("files", listBytes, 1));
    if (sorted) {
      long half = (free() - staged.largestRow()) / 2;
      int threads = Bytes.clamp(half / (readerBytes + staged.largestRow()), 1, memory.threads());
      DiskSorter sorter = scratch.create("sorted", half, threads);
      PartitionedRows ordered = PartitionedRows.sorting(sorter);
      KeyRange.forEach(
          "sort",
          rows,
          threads,
          key -> key.length,
          () ->
              new SurvivingRows(
                  dropped, hashed, new Sorting(ordered.newWriter()), this::addLost, progress));
      sorter.sort();
      progress.stage("write", staged.parsed().rows() - lost.rows(), Progress.Unit.ROWS);
      fileStage(listBytes, sorter.iteratorBytes() + staged.largestRow())
          .reportingTo(progress)
          .run(ordered, outcomes);
    } else {
      destination.volume().add(staged.parsed().rows(), staged.bytes(), staged.largestRow());
      fileStage(listBytes, readerBytes)
          .run(
              rows,
              key -> Segments.partitionLength(Slice.of(key, 0, key.length)),
              files ->
                  new SurvivingRows(dropped, hashed, new Writing(files), this::addLost, progress),
              outcomes);
    }

    return new Written(outcomes.list(destination, table, destination.files()), lost);
  }

  private synchronized void addLost(Checksum rows) {
    lost = lost.plus(rows);
  }

  private long free() {
    return memory.budget().available().bytes();
  }

  private FileStage fileStage(long listBytes, long readerBytes) {
    WriteSizes sizes =
        WriteSizes.of(free() - listBytes, memory.threads(), staged.largestRow(), readerBytes);
    return new FileStage(memory.budget(), sizes, List.of(destination)).observedBy(observer);
  }

  /** Hands rows straight to the files. */
  private final class Writing implements SurvivingRows.Taker {
    private final RollingWriter files;

    Writing(RollingWriter files) {
      this.files = files;
    }

    @Override
    public void startSegment(Slice key) throws IOException {
      files.moveTo(destination, key.array(), key.offset(), Segments.partitionLength(key));
    }

    @Override
    public void add(Slice segmentKey, long rowId, Slice row) throws IOException {
      files.add(segmentKey, row);
    }

    @Override
    public void endRange() throws IOException {
      files.endFile();
    }

    @Override
    public void close() throws IOException {
      files.close();
    }
  }

  /**
   * Sorts rows by the table's order, and those that are equal in it by their place in the input.
   */
  private final class Sorting implements SurvivingRows.Taker {
    private final PartitionedRows.Writer out;
    private final Buffer id = new Buffer(Long.BYTES);

    Sorting(PartitionedRows.Writer out) {
      this.out = out;
    }

    @Override
    public void add(Slice segmentKey, long rowId, Slice row) throws IOException {
      id.clear();
      id.addLongBig(rowId);
      out.add(destination, Slice.of(id), row);
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
