package dev.sluice.load.internal.write;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.parquet.ParquetLayout;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.parquet.RowGroupEncoder;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.internal.row.Storage;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PartitionedFiles;
import dev.sluice.load.internal.plan.LoadMemory;
import dev.sluice.load.internal.stage.Staged;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import org.apache.iceberg.Table;

/** Encodes the surviving rows, a row group on each thread, into data files and manifests. */
public final class WriteStage {
  private final Table table;
  private final NewFiles names;
  private final LoadMemory memory;
  private final Progress progress;

  public WriteStage(Table table, NewFiles names, LoadMemory memory, Progress progress) {
    this.table = table;
    this.names = names;
    this.memory = memory;
    this.progress = progress;
  }

  public Written run(
      Staged staged,
      ExternalSorter rows,
      ExternalSorter dropped,
      boolean checksum,
      ValueObserver observer)
      throws IOException {
    progress.stage("write", staged.parsed().rows(), Progress.Unit.ROWS);
    ParquetLayout layout = new ParquetLayout(table.schema());
    try (SurvivingRows source =
        new SurvivingRows(rows, dropped, checksum ? Storage.of(table.schema()) : null, progress)) {
      WriteSizes sizes =
          WriteSizes.of(
              memory.budget().available().bytes(), memory.threads(), staged, table.properties());
      try (MemoryBudget.Reservation reserved =
              memory.reserve(sizes.reserved(), "encoding row groups");
          PartitionedFiles files = new PartitionedFiles(table, layout, names, sizes.limits())) {
        Workers.run(
            "write",
            sizes.threads(),
            () -> {
              RowBatch batch = new RowBatch(sizes.batchBytes(), sizes.batchRows());
              try (RowGroupEncoder encoder =
                  new RowGroupEncoder(layout, sizes.batchRows(), observer)) {
                for (SurvivingRows.Ticket ticket = source.fill(batch);
                    ticket != null;
                    ticket = source.fill(batch)) {
                  files.add(ticket.number(), ticket.partition(), encoder.encode(batch));
                }
              }
            });
        return new Written(files.finish(), source.dropped());
      }
    }
  }
}
