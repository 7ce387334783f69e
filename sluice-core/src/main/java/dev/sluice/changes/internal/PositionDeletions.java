package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.scan.DeletedPositions;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a data file that position deletes and vectors cover. Files that may name many data
 * files are read once, and sorted by the file that each row names. Thread-safe.
 */
final class PositionDeletions {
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
      workspace.fill(wide, deletes, this::sort);
      wide.sort();
    }
  }

  private void sort(DeleteSource delete, ExternalSorter.EntryWriter out) throws IOException {
    Buffer path = new Buffer(0);
    Buffer key = new Buffer(0);
    files
        .open(delete, DeletedPositions.POSITION_AND_PATH)
        .drain(
            (row, position) -> {
              if (key.size() == 0 || !DeletedPositions.names(row, path)) {
                String location =
                    ValueText.ofCell(Types.StringType.get(), row.data(1), row.cell(1));
                path.clear();
                path.add(Buffer.of(location.getBytes(UTF_8)));
                key.set(name(delete.file().scope(), location), 0, NAME_BYTES);
              }
              key.resize(NAME_BYTES);
              key.addLongBig(Cells.number(row.data(0), row.cell(0)));
              key.addLongBig(delete.file().sequence());
              key.add(delete.sides());
              out.put(key.array(), 0, key.size(), NOTHING, 0, 0);
            });
  }

  private static byte[] name(String scope, String location) {
    return Arrays.copyOf(Digests.sha256().digest((scope + location).getBytes(UTF_8)), NAME_BYTES);
  }

  BitSet at(FileTask task, int side) throws IOException {
    DeletedPositions dead = files.newPositions(task);
    List<DeleteSource> live =
        task.deletes().stream().filter(each -> (each.sides() & side) != 0).toList();
    // A vector hides every position file.
    boolean hasVector = live.stream().anyMatch(each -> each.kind() == DeleteSource.Kind.VECTOR);
    for (DeleteSource each : live) {
      if (each.kind() == DeleteSource.Kind.VECTOR) {
        dead.addVector(LakeFiles.listed(each.file()), each.offset(), each.length());
      } else if (!hasVector) {
        dead.addFile(LakeFiles.listed(each.file()), null);
      }
    }
    if (wide != null && task.reach().widePositions() && !hasVector) {
      addWide(wide, task.file(), side, dead);
    }
    return dead.bits();
  }

  private static void addWide(ExternalSorter wide, StoredFile file, int side, DeletedPositions dead)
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
          dead.add(Bytes.readLongBig(key, at));
        }
      }
    }
  }
}
