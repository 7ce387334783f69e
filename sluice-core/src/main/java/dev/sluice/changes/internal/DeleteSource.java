package dev.sluice.changes.internal;

import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * A delete file or deletion vector.
 *
 * @param sides the {@link Side}s at which it is live
 * @param offset for a vector, where it lies in its file
 * @param equalityIds in ascending order
 * @param partition of an equality delete
 */
record DeleteSource(
    StoredFile file,
    Kind kind,
    int sides,
    long offset,
    long length,
    List<Integer> equalityIds,
    List<PartitionValue> partition) {
  enum Kind {
    VECTOR,
    /** Positions in one data file, which its metadata names. */
    POSITIONS,
    /** Positions in any data files of a partition. */
    WIDE_POSITIONS,
    EQUALITY,
    /** A new equality delete whose keys, if of its partition, are gone unless added again. */
    KEYS
  }

  static DeleteSource of(DeleteFile file, PartitionSpec spec) {
    StoredFile stored = StoredFile.of(file, spec);
    if (file.content() == FileContent.EQUALITY_DELETES) {
      return new DeleteSource(
          stored,
          Kind.EQUALITY,
          0,
          0,
          0,
          file.equalityFieldIds().stream().sorted().distinct().toList(),
          PartitionValue.of(file, spec));
    } else if (ContentFileUtil.isDV(file)) {
      return new DeleteSource(
          stored,
          Kind.VECTOR,
          0,
          file.contentOffset(),
          file.contentSizeInBytes(),
          List.of(),
          List.of());
    }
    return new DeleteSource(
        stored,
        ContentFileUtil.isFileScoped(file) ? Kind.POSITIONS : Kind.WIDE_POSITIONS,
        0,
        0,
        0,
        List.of(),
        List.of());
  }

  DeleteSource as(Kind newKind, int newSides) {
    return new DeleteSource(file, newKind, newSides, offset, length, equalityIds, partition);
  }
}
