package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a data file that position deletes and vectors cover. Files that may name many data
 * files are read once, and sorted by the file that each row names. Thread-safe.
 */
final class PositionDeletions {
  private static final Schema PATH_AND_POSITION =
      new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);
  private static final Schema POSITION = new Schema(MetadataColumns.DELETE_FILE_POS);
  private static final int NAME_BYTES = 16;
  private static final byte[] NOTHING = new byte[0];

  private final LakeFiles files;

  /** Each key is a digest of the file, the position, the delete's sequence number and its sides. */
  private final @Nullable ExternalSorter wide;

  PositionDeletions(ChangePlan plan, LakeFiles files, Workspace workspace) throws IOException {
    this.files = files;
    Iterator<DeleteSource> deletes = plan.deletes(DeleteSource.Kind.WIDE_POSITIONS).iterator();
    this.wide = deletes.hasNext() ? workspace.newSorter() : null;
    if (wide != null) {
      SortingWork.run(deletes, wide, workspace.threads(), this::sort);
      wide.sort();
    }
  }

  private void sort(DeleteSource delete, ExternalSorter.EntryWriter out) throws IOException {
    Buffer path = new Buffer(0);
    Buffer key = new Buffer(0);
    files
        .open(delete, PATH_AND_POSITION)
        .drain(
            (row, position) -> {
              int from = Cells.payload(row.data(0), row.cell(0));
              int length = Cells.end(row.data(0), row.cell(0)) - from;
              if (key.size() == 0 || !path.holds(row.data(0), from, length)) {
                path.set(row.data(0), from, length);
                key.set(
                    name(delete.file().scope(), new String(row.data(0), from, length, UTF_8)),
                    0,
                    NAME_BYTES);
              }
              key.resize(NAME_BYTES);
              key.addLongBig(Cells.number(row.data(1), row.cell(1)));
              key.addLongBig(delete.file().sequence());
              key.add(delete.sides());
              out.put(key.array(), 0, key.size(), NOTHING, 0, 0);
            });
  }

  private static byte[] name(String scope, String location) {
    return Arrays.copyOf(Digests.sha256().digest((scope + location).getBytes(UTF_8)), NAME_BYTES);
  }

  BitSet at(FileTask task, int side) throws IOException {
    BitSet dead = new BitSet();
    LongConsumer delete =
        position -> {
          if (position >= 0 && position < task.file().rows()) {
            dead.set((int) position);
          }
        };
    List<DeleteSource> live =
        task.deletes().stream().filter(each -> (each.sides() & side) != 0).toList();
    List<DeleteSource> vectors =
        live.stream().filter(each -> each.kind() == DeleteSource.Kind.VECTOR).toList();
    if (!vectors.isEmpty()) {
      // A vector hides every position file.
      vectors.forEach(vector -> files.vector(vector).forEach(delete));
      return dead;
    }
    for (DeleteSource file : live) {
      files
          .open(file, POSITION)
          .drain((row, position) -> delete.accept(Cells.number(row.data(0), row.cell(0))));
    }
    if (wide != null && task.reach().widePositions()) {
      addWide(wide, task.file(), side, delete);
    }
    return dead;
  }

  private static void addWide(ExternalSorter wide, StoredFile file, int side, LongConsumer delete)
      throws IOException {
    byte[] name = name(file.scope(), file.location());
    try (ExternalSorter.EntryIterator entries = wide.newIterator()) {
      for (boolean more = entries.seek(name); more; more = entries.next()) {
        byte[] key = entries.key().array();
        int at = entries.key().offset() + NAME_BYTES;
        if (!Arrays.equals(key, at - NAME_BYTES, at, name, 0, NAME_BYTES)) {
          return;
        }
        if (Bytes.readLongBig(key, at + Long.BYTES) >= file.sequence()
            && (key[at + 2 * Long.BYTES] & side) != 0) {
          delete.accept(Bytes.readLongBig(key, at));
        }
      }
    }
  }
}
