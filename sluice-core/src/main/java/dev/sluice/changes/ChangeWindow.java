package dev.sluice.changes;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangePlan;
import dev.sluice.changes.internal.ChangeSource;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.changes.internal.KeyHistory;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The net change of a table between two of its snapshots, which need not be ancestors. With a key
 * there is one action for each key that changed; without, whole rows are netted as a multiset. Rows
 * have the table's current columns.
 *
 * <p>Making a window reads metadata only. A key must be unique in both snapshots, unless deletes
 * are looked up.
 */
public final class ChangeWindow implements Closeable {
  private final Closer closer;
  private final Table table;
  private final ChangePlan plan;
  private final Workspace workspace;
  private @Nullable ChangeSource source;

  private ChangeWindow(Closer closer, Table table, ChangePlan plan, Workspace workspace) {
    this.closer = closer;
    this.table = table;
    this.plan = plan;
    this.workspace = workspace;
  }

  /**
   * Plans a window.
   *
   * @param from empty for the table before it had any rows
   * @param key top-level columns, or none
   * @throws SluiceException with {@link ErrorCode#FULL_RELOAD_NEEDED} if a snapshot has expired
   */
  public static ChangeWindow between(
      Table table, OptionalLong from, long to, List<String> key, Resources resources) {
    return between(table, from, to, key, DeleteLookup.OFF, resources);
  }

  /** The same, for a table in which a key may have had several rows. */
  public static ChangeWindow between(
      Table table,
      OptionalLong from,
      long to,
      List<String> key,
      DeleteLookup lookup,
      Resources resources) {
    return Failures.explaining(
        () -> {
          try (Closer undo = new Closer()) {
            Workspace workspace = undo.add(new Workspace(resources, Progress.NONE));
            Ends ends =
                Ends.between(
                    from.isPresent() ? snapshot(table, from.getAsLong()) : null,
                    snapshot(table, to));
            List<Integer> ids = KeyColumns.ids(table.schema(), key);
            DeleteLookup needed = new KeyHistory(table, ids, Set.of()).lookupFor(ends, lookup);
            ChangePlan plan = ChangePlan.of(table, table.schema(), ids, ends, needed, workspace);
            return new ChangeWindow(undo.transfer(), table, plan, workspace);
          }
        });
  }

  private static Snapshot snapshot(Table table, long id) {
    Snapshot snapshot = table.snapshot(id);
    if (snapshot == null) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          "%s has no snapshot %d. If it has expired, read the table from the start."
              .formatted(table.name(), id));
    }
    return snapshot;
  }

  public Schema schema() {
    return plan.schema();
  }

  public long addedFiles() {
    return plan.summary().counts().addedFiles();
  }

  public long removedFiles() {
    return plan.summary().counts().removedFiles();
  }

  /** How many rows from before the window its overwrites and equality deletes make it read. */
  public long rereadRows() {
    return plan.summary().counts().rereadRows();
  }

  /**
   * The changes. If rows were only added they stream; otherwise the first call sorts them on disk.
   *
   * @throws SluiceException with {@link ErrorCode#DUPLICATE_KEY} if two sorted rows share a key, or
   *     {@link ErrorCode#WINDOW_REFUSED} if {@link DeleteLookup#AUTO} would read too much
   */
  public synchronized ChangeRows rows() {
    return Failures.explaining(
        () -> {
          if (source == null) {
            source = plan.open(table, workspace);
          }
          return source.readAll();
        });
  }

  /** Removes the scratch files. */
  @Override
  public void close() throws IOException {
    closer.close();
  }
}
