package dev.sluice.load.internal.lake;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.KeyHistory;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.stats.TableSketches;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.NewTables;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.lake.internal.TableStatistics;
import dev.sluice.load.LoadResult;
import dev.sluice.load.internal.ConflictReport;
import dev.sluice.load.internal.LoadSummary;
import dev.sluice.load.internal.ParsedInput;
import dev.sluice.load.internal.duplicates.DisplacedRows;
import dev.sluice.load.internal.duplicates.DuplicateStage;
import dev.sluice.load.internal.duplicates.ExistingRows;
import dev.sluice.load.internal.duplicates.LakeRowNames;
import dev.sluice.load.internal.duplicates.Losers;
import dev.sluice.load.internal.history.ConflictLog;
import dev.sluice.load.internal.history.LoadHistory;
import dev.sluice.load.internal.history.LoadStore;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.plan.TablePlanner;
import dev.sluice.load.internal.stage.Staged;
import dev.sluice.load.internal.write.Written;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/** Commits a load's data files, with its deletes, conflicts, history and statistics, at once. */
final class LoadCommit {
  private final LoadContext context;
  private final LoadSettings settings;
  private final FileJournal journal;
  private final ParsedInput parsed;
  private final TablePlan plan;
  private final boolean creating;
  private final LoadHistory history;
  private Map<String, String> remembered = Map.of();
  private final PendingCommit pending;

  /** The change is the one begun on the table, if that exists. */
  LoadCommit(
      LoadContext context,
      ParsedInput parsed,
      @Nullable PendingCommit change,
      LoadHistory history) {
    this.context = context;
    this.settings = context.settings();
    this.journal = context.area().journal();
    this.parsed = parsed;
    this.plan = parsed.plan();
    this.creating = change == null;
    this.history = history;
    this.pending = change != null ? change : PendingCommit.creating(createTable());
  }

  private Transaction createTable() {
    return NewTables.builder(context.lake().catalog(), settings.table(), plan.schema())
        .withPartitionSpec(plan.spec())
        .withProperty(TableProperties.FORMAT_VERSION, Integer.toString(plan.formatVersion()))
        .createTransaction();
  }

  /** The table as the load found it, or as it will be created. */
  Table table() {
    return pending.table();
  }

  /** Gives the table these properties in the same commit. */
  void remember(Map<String, String> properties) {
    remembered = properties;
  }

  boolean createsTable() {
    return creating;
  }

  /** Returns nothing if another writer committed first. The two lists are only for the result. */
  Optional<LoadResult> run(
      Checkpoint reached,
      @Nullable TableSketches sketches,
      List<LoadResult.Skipped> skipped,
      List<String> reusedStages)
      throws IOException {
    String loadId = requireNonNull(reached.loadId());
    Written written = requireNonNull(reached.written());
    Staged staged = parsed.staged();
    if (sketches != null && !creating) {
      context.progress().stage("analyze", 0, Progress.Unit.ROWS);
      TableStatistics.addExisting(sketches, table(), context.memory().threads());
    }
    journal.discardExcept(loadId);
    NewFiles names = new NewFiles(table(), UUID.randomUUID().toString(), journal);
    PositionDeletes deletes =
        new PositionDeletes(table(), names, context.memory().share(Share.LOAD_DELETES));
    LoadStore store = new LoadStore(context.lake(), settings.table(), table());
    ConflictLog conflicts = new ConflictLog(store);
    long recorded;
    try (conflicts;
        Sorters rows = context.finishedSorters(Staged.FOLDER);
        Sorters duplicates = context.finishedSorters(Losers.FOLDER);
        ExistingRows files = new ExistingRows(duplicates)) {
      new DisplacedRows(
              duplicates.sorted(Losers.DISPLACED), files, context.memory(), context.progress())
          .delete(DuplicateStage.candidates(table(), plan, staged), deletes);
      context.progress().stage("commit", 0, Progress.Unit.ROWS);
      ConflictReport report =
          new ConflictReport(
              loadId, new LakeRowNames(parsed.inputs().all(), files, plan), conflicts::add);
      report.addRejected(rows.sorted(Staged.REJECTED));
      recorded = report.addLosers(duplicates, settings.rules());
    }
    String page = LoadHistory.pageOf(loadId);
    Snapshot snapshot =
        pending.addSnapshot(
            written.files(),
            deletes,
            KeyHistory.stamp(
                table(),
                plan.keys().primary(),
                Map.of(LoadHistory.LOAD_ID, loadId, LoadHistory.PAGE, page)));
    pending.setProperties(TablePlanner.properties(plan));
    pending.setProperties(parsed.conventions().properties());
    pending.setProperties(store.properties());
    pending.setProperties(remembered);
    pending.setProperties(Map.of(LoadHistory.PAGE, page));
    if (sketches != null) {
      pending.setStatistics(TableStatistics.write(sketches, snapshot, names.inMetadata(".stats")));
    }
    // Last, because a page is taken as a sign that its load may have been committed.
    history.write(parsed.toRecord(loadId, conflicts.link()), conflicts, store, names);
    if (!offer(reached)) {
      return Optional.empty();
    }
    long dropped = written.dropped().rows();
    return Optional.of(
        new LoadSummary(
            OptionalLong.of(snapshot.snapshotId()),
            creating,
            Optional.of(plan.schema()),
            staged.parsed().rows() - dropped,
            dropped,
            staged.rejected(),
            deletes.rows(),
            recorded,
            written.files().count(),
            written.files().bytes(),
            parsed.inputs().names(),
            skipped,
            parsed.dialects(),
            List.copyOf(reusedStages)));
  }

  private boolean offer(Checkpoint reached) throws IOException {
    if (creating) {
      NewTables.createNamespace(context.lake().catalog(), settings.table().namespace());
    }
    context.area().save(reached.withOffered(true));
    journal.setAside();
    try {
      pending.commitOrThrow();
    } catch (CommitStateUnknownException e) {
      throw new SluiceException(
          ErrorCode.COMMIT_UNKNOWN,
          "The catalog did not confirm the commit to %s: %s. Run the same command again: it finds out, and loads nothing twice."
              .formatted(settings.table(), Failures.reason(e)),
          e.getCause());
    } catch (CommitFailedException e) {
      journal.takeBack();
      journal.discardExcept(requireNonNull(reached.loadId()));
      context.area().save(reached.withOffered(false));
      return false;
    }
    return true;
  }
}
