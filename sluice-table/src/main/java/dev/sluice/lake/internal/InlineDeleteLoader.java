package dev.sluice.lake.internal;

import dev.sluice.internal.parquet.ParquetRows;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;

/**
 * Reads delete files on the calling thread. Given a pool, Iceberg waits for it in sleeps of 10 ms,
 * several times what a small file takes to read.
 */
final class InlineDeleteLoader extends BaseDeleteLoader {
  private final FileIO io;

  InlineDeleteLoader(FileIO io) {
    super(io::newInputFile, /* workerPool= */ null);
    this.io = io;
  }

  /**
   * Reads files that are all for one data file. Starting Iceberg's reader costs more than reading
   * most.
   */
  PositionDeleteIndex loadFileScoped(List<DeleteFile> files, String dataFile) throws IOException {
    DeleteFile first = files.get(0);
    Optional<PositionedRows> quick =
        files.size() == 1 && first.format() == FileFormat.PARQUET
            ? ParquetRows.open(
                io.newInputFile(first),
                new Schema(MetadataColumns.DELETE_FILE_POS),
                (column, cell) -> {
                  throw new IllegalArgumentException(first.location() + " has no positions");
                },
                PositionedRows.ALL)
            : Optional.empty();
    if (quick.isEmpty()) {
      return loadPositionDeletes(files, dataFile);
    }
    PositionDeleteIndex positions = Deletes.toPositionIndex(CloseableIterable.empty());
    try (PositionedRows rows = quick.get()) {
      while (rows.next()) {
        positions.delete(Cells.number(rows.cells().data(0), rows.cells().cell(0)));
      }
    }
    return positions;
  }
}
