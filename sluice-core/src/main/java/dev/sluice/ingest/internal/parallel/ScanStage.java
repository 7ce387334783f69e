package dev.sluice.ingest.internal.parallel;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.RowPlaces;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.IndexKeys;
import dev.sluice.ingest.internal.index.KeyChanges;
import dev.sluice.internal.write.Places;
import dev.sluice.sort.Slice;
import java.io.IOException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Reads this subtask's share of the files that have changed since the shards' snapshot, and sends
 * each key's change to its shard.
 */
public record ScanStage(IngestContext context, int number, int scanners, Outbox out, Counts counts)
    implements Stage {
  @Override
  public void accept(Entry entry) throws IOException {
    Messages.Round round = entry.note(Messages.Round.class);
    for (Messages.Share share : round.shares()) {
      if (share.needsScan()) {
        scan(share, round.idOf(share));
      }
    }
  }

  private void scan(Messages.Share share, long id) throws IOException {
    Table table = share.table().load(context);
    IndexKeys keys = new IndexKeys(table.schema(), share.table().key());
    try (Workspace workspace = new Workspace(context.resources(), Progress.NONE)) {
      RowPlaces.changedIn(
          table,
          Ends.between(snapshot(table, share.indexed()), snapshot(table, share.base())),
          keys.columns(),
          workspace,
          location -> Math.floorMod(Places.fileId(location), scanners) == number,
          (location, entered) ->
              KeyChanges.of(
                  keys,
                  location,
                  entered,
                  change -> {
                    counts.rows.incrementAndGet();
                    out.add(
                        out.groupOf(change.array(), 0, KeyChanges.keyLength(change.size())),
                        Entry.Kind.CHANGE,
                        id,
                        Slice.of(change),
                        Outbox.NOTHING);
                  }));
    } catch (SluiceException e) {
      throw e.code() == ErrorCode.FULL_RELOAD_NEEDED ? expired(table, e) : e;
    }
  }

  static @Nullable Snapshot snapshot(Table table, @Nullable Long id) {
    if (id != null && table.snapshot(id) == null) {
      throw expired(table, null);
    }
    return id == null ? null : table.snapshot(id);
  }

  private static SluiceException expired(Table table, @Nullable Throwable cause) {
    return new SluiceException(
        ErrorCode.COMMIT_CONFLICT,
        "A snapshot of "
            + table.name()
            + " expired while it was read. A restart rebuilds the index.",
        cause);
  }

  @Override
  public void barrier(long checkpoint) {
    out.flush();
  }

  @Override
  public void close() {}
}
