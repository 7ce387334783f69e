package dev.sluice.load.internal.write;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.parquet.PageCodec;
import dev.sluice.internal.parquet.ParquetLayout;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.parquet.RowGroupEncoder;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.SortKeyEncoder;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PartitionedFiles;
import dev.sluice.load.internal.stage.Staged;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;

/** Encodes the surviving rows, a row group on each thread, into data files and manifests. */
public final class WriteStage {
  private final Table table;
  private final NewFiles names;
  private final LoadMemory memory;
  private final Progress progress;
  private final ValueObserver observer;

  public WriteStage(
      Table table, NewFiles names, LoadMemory memory, Progress progress, ValueObserver observer) {
    this.table = table;
    this.names = names;
    this.memory = memory;
    this.progress = progress;
    this.observer = observer;
  }

  /** The scratch sorters are used if the table has a sort order. */
  public Written run(
      Staged staged, ExternalSorter rows, ExternalSorter dropped, boolean checksum, Sorters scratch)
      throws IOException {
    SortOrder order = SortKeyEncoder.orderOf(table);
    progress.stage(order.isSorted() ? "sort" : "write", staged.parsed().rows(), Progress.Unit.ROWS);
    DiskSorter sorter;
    Checksum lost;
    try (SurvivingRows source =
        new SurvivingRows(rows, dropped, checksum ? Storage.of(table.schema()) : null, progress)) {
      if (order.isUnsorted()) {
        return new Written(write(source, staged, order), source.dropped());
      }
      int batchBytes = Math.max(staged.largestRow(), memory.blockSize());
      try (MemoryBudget.Reservation batch = memory.reserve(2L * batchBytes, "sorting rows")) {
        sorter =
            scratch.create(
                "sorted", (memory.budget().available().bytes() - staged.largestRow()) / 2, 1);
        if (!SortedRows.sort(
            source,
            new RowBatch(batchBytes, Math.max(1, batchBytes / 16)),
            new SortKeyEncoder(table.schema(), order),
            sorter)) {
          order = SortOrder.unsorted();
        }
      }
      lost = source.dropped();
    }
    progress.stage("write", staged.parsed().rows() - lost.rows(), Progress.Unit.ROWS);
    try (SortedRows source = new SortedRows(sorter, progress)) {
      return new Written(write(source, staged, order), lost);
    }
  }

  private AddedFiles write(Batches source, Staged staged, SortOrder order) throws IOException {
    ParquetLayout layout = new ParquetLayout(table.schema());
    PageCodec codec = PageCodec.forData(table.properties());
    WriteSizes sizes =
        WriteSizes.of(
            memory.budget().available().bytes(),
            memory.threads(),
            staged,
            layout,
            table.properties());
    try (MemoryBudget.Reservation reserved =
            memory.reserve(sizes.reserved(), "encoding row groups");
        PartitionedFiles files =
            new PartitionedFiles(table, layout, order, names, sizes.limits())) {
      SharedBatches shared = new SharedBatches(source);
      Workers.run(
          "write",
          sizes.threads(),
          () -> {
            RowBatch batch = new RowBatch(sizes.batchBytes(), sizes.batchRows());
            try (RowGroupEncoder encoder =
                new RowGroupEncoder(layout, codec, sizes.batchRows(), observer)) {
              for (Batches.Ticket ticket = shared.fill(batch);
                  ticket != null;
                  ticket = shared.fill(batch)) {
                files.add(ticket.number(), ticket.partition(), encoder.encode(batch));
              }
            }
          });
      return files.finish();
    }
  }
}
