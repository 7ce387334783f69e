package dev.sluice.changes.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Records;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.DeletedPositions;
import dev.sluice.internal.scan.FileReader;
import dev.sluice.internal.scan.FileRows;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Opens the files of a plan. One that is gone calls for a full reload. Thread-safe. */
final class LakeFiles {
  private final FileReader reader;

  LakeFiles(FileIO io, @Nullable String nameMapping) {
    this.reader = new FileReader(io, nameMapping, LakeFiles::gone);
  }

  static SluiceException gone(RuntimeException error) {
    return new SluiceException(
        ErrorCode.FULL_RELOAD_NEEDED,
        "A file that the changes are in is gone (" + error.getMessage() + ").",
        error);
  }

  FileRows open(FileTask task, Schema projection, BitSet rows) {
    return reader.open(
        listed(task.file()), constants(task, projection), projection, PositionedRows.among(rows));
  }

  /** Opens the file only if a row is wanted. */
  void read(FileTask task, Schema projection, BitSet rows, FileRows.RowWork work)
      throws IOException {
    if (!rows.isEmpty()) {
      open(task, projection, rows).drain(work);
    }
  }

  FileReader.Cost cost(FileTask task, Schema projection) {
    return reader.cost(listed(task.file()), constants(task, projection), projection);
  }

  private static Map<Integer, @Nullable Object> constants(FileTask task, Schema projection) {
    Map<Integer, @Nullable Object> values = new HashMap<>();
    task.constants()
        .forEach(
            (id, cell) -> {
              Type type = projection.findType(id);
              if (type != null) {
                byte[] bytes = Base64.getDecoder().decode(cell);
                values.put(
                    id, Records.read(type, Arrays.copyOf(bytes, bytes.length + Bytes.PADDING), 0));
              }
            });
    return values;
  }

  FileRows open(DeleteSource delete, Schema projection) {
    return reader.open(listed(delete.file()), Map.of(), projection, PositionedRows.ALL);
  }

  DeletedPositions newPositions(FileTask task) {
    return new DeletedPositions(reader, task.file().rows());
  }

  static FileReader.File listed(StoredFile file) {
    return new FileReader.File(file.location(), file.format(), file.bytes(), file.rows());
  }
}
