package dev.sluice.ingest.internal.index;

import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.internal.io.Share;
import dev.sluice.lake.internal.TableFacts;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Brings a table's index to its current snapshot, from whatever others have committed. Thread-safe.
 */
public final class IndexCatchUp {

  private final IngestContext context;
  private final KeyIndex indexes;

  public IndexCatchUp(IngestContext context, KeyIndex indexes) {
    this.context = context;
    this.indexes = indexes;
  }

  /** The index of the table once it is truncated. */
  public TableIndex emptied(Table table, List<Integer> key) throws IOException {
    TableIndex index = new TableIndex(indexes, table.uuid().toString(), key);
    index.clear();
    return index;
  }

  public TableIndex current(Table table, List<Integer> key) throws IOException {
    TableIndex index = new TableIndex(indexes, table.uuid().toString(), key);
    Long stamp = index.snapshot();
    if (Objects.equals(stamp, TableFacts.head(table))) {
      return index;
    } else if (stamp != null && table.snapshot(stamp) != null && table.currentSnapshot() != null) {
      try {
        follow(table, key, index, table.snapshot(stamp));
        return index;
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.FULL_RELOAD_NEEDED) {
          throw e;
        }
      }
    }
    index.clear();
    if (table.currentSnapshot() != null) {
      context.progress().note("Building the key index of " + table.name() + ".");
      follow(table, key, index, null);
    }
    return index;
  }

  /** One table at a time, since it uses every thread. */
  private synchronized void follow(
      Table table, List<Integer> key, TableIndex index, @Nullable Snapshot from)
      throws IOException {
    long memory = context.share(Share.INDEX_CATCH_UP);

    try (MemoryBudget.Reservation reserved = context.reserve(memory, "updating the key index");
        Workspace workspace = new Workspace(context.part(memory), Progress.NONE);
        TableIndex.Update update = index.newUpdate()) {
      ExternalSorter changes = KeyChanges.since(table, from, key, workspace);
      KeyChanges.merge(table.name(), changes, new byte[0], index, update);
      update.offer(table.currentSnapshot().snapshotId());
      indexes.takeOffered();
    }
  }
}
