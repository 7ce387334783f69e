package dev.sluice.changes.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.Values;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;

/**
 * A data file that a window adds, removes, or deletes from.
 *
 * @param sides the {@link Side}s at which it is live
 * @param constants the cells of its identity partition values, in Base64, by the id of their column
 * @param deletes the vectors and position files that name it
 * @param reach which of the window's other deletes may apply to it
 */
record FileTask(
    long number,
    StoredFile file,
    int sides,
    Map<Integer, String> constants,
    List<DeleteSource> deletes,
    Reach reach) {
  /**
   * Deletes that do not name their data files.
   *
   * @param equality each set of columns by which rows may have been deleted
   * @param equalityChanged whether those deletes differ between the window's ends
   */
  record Reach(boolean widePositions, List<List<Integer>> equality, boolean equalityChanged) {
    static final Reach NONE = new Reach(false, List.of(), false);
  }

  /** Whether any of its rows may differ between the ends, and not only those that deletes name. */
  boolean readsWhole() {
    return sides != Side.BOTH || reach.equalityChanged();
  }

  /** Whether a range of its rows can be read alone. Other readers would start from the top. */
  boolean isDivisible(Schema columns) {
    return file.format() == FileFormat.PARQUET
        && columns.columns().stream().allMatch(column -> column.type().isPrimitiveType());
  }

  static Map<Integer, String> constantsOf(DataFile file, PartitionSpec spec, Schema schema) {
    Map<Integer, String> constants = new TreeMap<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      Type type = schema.findType(field.sourceId());
      if (field.transform().isIdentity() && type != null) {
        Buffer cell = new Buffer(0);
        Values.add(cell, type, file.partition().get(i, Object.class));
        constants.put(field.sourceId(), Base64.getEncoder().encodeToString(cell.toByteArray()));
      }
    }
    return constants;
  }
}
