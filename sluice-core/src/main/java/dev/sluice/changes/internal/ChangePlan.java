package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.changes.DeleteLookup;
import dev.sluice.internal.io.StoredList;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;

/** All that is needed to read a window, whatever has been committed since. */
public final class ChangePlan {
  private final PlanSummary summary;
  private final PlanStore store;
  private final Schema schema;

  /** Finds out whether a window's deletes need no lookup after all. */
  public interface KeyCheck {
    boolean isUnique() throws IOException;
  }

  public ChangePlan(PlanSummary summary, PlanStore store) {
    this.summary = summary;
    this.store = store;
    this.schema = SchemaParser.fromJson(summary.schema());
  }

  /** Plans into a scratch database of the workspace. */
  public static ChangePlan of(
      Table table,
      Schema schema,
      List<Integer> key,
      Ends ends,
      DeleteLookup lookup,
      Workspace workspace)
      throws IOException {
    PlanStore store = new PlanStore(workspace.newDatabase());
    return new ChangePlan(
        new Planner(table, schema, key, workspace).plan(ends, lookup, store), store);
  }

  public PlanSummary summary() {
    return summary;
  }

  public Schema schema() {
    return schema;
  }

  StoredList<FileTask> tasks() {
    return store.tasks;
  }

  /** The deletes of these kinds. */
  Stream<DeleteSource> deletes(DeleteSource.Kind... kinds) {
    return StreamSupport.stream(store.deletes.spliterator(), false)
        .filter(delete -> List.of(kinds).contains(delete.kind()));
  }

  Schema equalityColumns(List<Integer> ids) {
    return SchemaParser.fromJson(requireNonNull(summary.equalityColumns().get(ids.toString())));
  }

  /** Does whatever sorting must come before the first row. The workspace owns the result. */
  public ChangeSource open(Table table, Workspace workspace) throws IOException {
    return open(table, workspace, () -> false);
  }

  /** The same, with a last resort before a window is refused for the cost of its lookup. */
  public ChangeSource open(Table table, Workspace workspace, KeyCheck keyCheck) throws IOException {
    LiveRows live = new LiveRows(table, this, workspace);
    return summary.streams()
        ? new StreamedChanges(live)
        : new ChangeStaging(live, workspace).run(table, keyCheck);
  }
}
