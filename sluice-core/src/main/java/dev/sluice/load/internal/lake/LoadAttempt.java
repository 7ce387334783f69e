package dev.sluice.load.internal.lake;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Digests;
import dev.sluice.internal.formats.Conventions;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.open.OpenInputs;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.stats.TableSketches;
import dev.sluice.lake.internal.LocalWarehouse;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.load.LoadResult;
import dev.sluice.load.internal.LoadSummary;
import dev.sluice.load.internal.ParsedInput;
import dev.sluice.load.internal.TableInput;
import dev.sluice.load.internal.duplicates.DuplicateStage;
import dev.sluice.load.internal.duplicates.Losers;
import dev.sluice.load.internal.history.LoadHistory;
import dev.sluice.load.internal.history.LoadStore;
import dev.sluice.load.internal.history.NewInputs;
import dev.sluice.load.internal.plan.Evolution;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.plan.TablePlanner;
import dev.sluice.load.internal.stage.Staged;
import dev.sluice.load.internal.write.ChecksumStage;
import dev.sluice.load.internal.write.WriteStage;
import dev.sluice.load.internal.write.Written;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Takes a load through its stages against one version of the table, skipping those already done.
 */
final class LoadAttempt {
  private static final String SORTED = "sorted";
  private static final String SKETCHES = "sketches";

  private final LoadContext context;
  private final LoadSettings settings;
  private final LoadArea area;
  private final TableInput input;
  private final List<String> reused = new ArrayList<>();

  LoadAttempt(LoadContext context, TableInput input) {
    this.context = context;
    this.settings = context.settings();
    this.area = context.area();
    this.input = input;
  }

  boolean reusedAnything() {
    return !reused.isEmpty();
  }

  /** Returns nothing if another writer changed the table in a way that matters. */
  Optional<LoadResult> run() throws IOException {
    PendingCommit change =
        context.lake().find(settings.table()).map(PendingCommit::changing).orElse(null);
    Table existing = change == null ? null : change.table();
    TablePlan known = existing == null ? null : Evolution.planBefore(settings, existing);
    LoadHistory history = history(existing);
    boolean forced = settings.rules().force() && !wasCommitted(history);
    NewInputs selected =
        forced || known == null
            ? new NewInputs(input.inputs(), List.of())
            : NewInputs.select(
                input.inputs(),
                history,
                known.identifiesRows(),
                settings.rules().onDuplicate(),
                context.memory().threads(),
                context.progress());
    List<LoadResult.Skipped> skipped = input.skippedWith(selected);
    if (selected.toLoad().isEmpty()) {
      if (existing != null
          && known != null
          && input.dump() == null
          && TablePlanner.isNewTo(known, existing)) {
        context
            .progress()
            .note(
                "No file is new, so %s has not taken the new --key, --unique or --schema. Name it again in a load that has a new file."
                    .formatted(settings.table()));
      }
      return Optional.of(LoadSummary.nothingNew(skipped));
    }
    OpenInputs inputs =
        new OpenInputs(
            selected.toLoad(),
            input.dump(),
            context.reading(input.rules(existing == null)).into(existing));
    if (existing != null && settings.evolves()) {
      known = new Evolution(settings, existing, context.progress()).apply(inputs, input.dump());
    }
    Staging.Result staging =
        new Staging(context, inputs, describeRequest(selected.toLoad(), existing, known), known)
            .run();
    if (staging.reused()) {
      reused.add("parse");
    }
    ParsedInput parsed = staging.parsed();
    TablePlan plan = parsed.plan();
    if (!forced && !plan.identifiesRows()) {
      parsed.refuseCopies(history);
    }
    LoadCommit commit = new LoadCommit(context, parsed, change, history);
    commit.remember(input.toRemember(commit.table()));
    area.journal().reachFilesWith(commit.table().io());
    Checkpoint detected = detect(inputs.all(), plan, commit.table(), staging.checkpoint());
    try (TableSketches sketches =
        settings.rules().analyze()
            ? new TableSketches(plan.schema(), context.memory().budget())
            : null) {
      Checkpoint written = write(commit, detected, sketches);
      ChecksumStage.checkCounts(written.staged(), requireNonNull(written.written()));
      if (settings.rules().checksum()) {
        new ChecksumStage(commit.table(), context.memory(), context.progress())
            .run(written.staged(), written.written());
      }
      return commit.run(written, sketches, skipped, reused);
    }
  }

  private LoadHistory history(@Nullable Table existing) throws IOException {
    if (existing == null) {
      return LoadHistory.empty();
    }
    try {
      LoadHistory history =
          LoadHistory.of(new LoadStore(context.lake(), settings.table(), existing));
      Optional<LoadHistory> cut =
          settings.rules().force() ? history.cutAtMissingPage() : Optional.empty();
      if (cut.isPresent()) {
        context
            .progress()
            .note(
                "The older part of the table's record of loaded files is missing. Those files will"
                    + " no longer be skipped.");
        history = cut.get();
      }
      return settings.rules().assumeNoRollback() ? history.trusted() : history;
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.HISTORY_UNKNOWN || !settings.rules().force()) {
        throw e;
      }
      context.progress().note("The table's record of loaded files is missing. Starting a new one.");
      return LoadHistory.afterLoss(existing);
    }
  }

  /** Whether this very load was killed after its commit. Then not even --force repeats it. */
  private boolean wasCommitted(LoadHistory history) throws IOException {
    Checkpoint earlier = area.checkpoint();
    if (earlier == null || !earlier.offered()) {
      return false;
    }
    return earlier.request().startsWith(describeOptions(input.inputs()))
        && history.contains(requireNonNull(earlier.loadId()));
  }

  private String describeOptions(List<Input> inputs) {
    List<String> paths = inputs.stream().map(Input::recordedPath).toList();
    return Digests.of(
        List.of(paths, settings.shape(), settings.reading(), settings.rules()).toString());
  }

  /** Everything but the inputs' contents that decides what the staged rows and keys are. */
  private String describeRequest(
      List<Input> inputs, @Nullable Table existing, @Nullable TablePlan known) {
    String table =
        existing == null || known == null
            ? "new in " + LocalWarehouse.identity(context.lake().catalog())
            : List.of(
                    existing.uuid(),
                    existing.location(),
                    SchemaParser.toJson(known.schema()),
                    PartitionSpecParser.toJson(known.spec()),
                    TablePlanner.properties(known),
                    known.formatVersion())
                + existing.properties().getOrDefault(Conventions.PROPERTY, "");
    return describeOptions(inputs)
        + Digests.of(
            List.of(
                    table,
                    String.valueOf(input.definition()),
                    settings.formats(),
                    context.memory().total(),
                    context.memory().threads())
                .toString());
  }

  private Checkpoint detect(List<OpenInput> inputs, TablePlan plan, Table table, Checkpoint reached)
      throws IOException {
    // Without keys the table's rows make no difference, so no other writer's commit does.
    Snapshot current = plan.keys().all().isEmpty() ? null : table.currentSnapshot();
    long snapshotId = current == null ? Checkpoint.NO_SNAPSHOT : current.snapshotId();
    if (reached.detectedAt() != null && reached.detectedAt() == snapshotId) {
      reused.add("duplicates");
      return reached;
    }
    area.discardFiles();
    if (reached.detectedAt() != null) {
      area.save(reached.withDetection(null));
    }
    try (Sorters parsed = context.finishedSorters(Staged.FOLDER);
        Sorters sorters = context.freshSorters(Losers.FOLDER)) {
      new DuplicateStage(plan, settings.rules(), context.memory(), context.progress())
          .run(inputs, reached.staged(), parsed.sorted(Staged.KEYS), table, sorters);
      LoadMemory.noteMerges("duplicates", sorters, context.progress());
    }
    return area.save(reached.withDetection(snapshotId));
  }

  private Checkpoint write(LoadCommit commit, Checkpoint reached, @Nullable TableSketches sketches)
      throws IOException {
    Table table = commit.table();
    // Files that a commit may have taken, only to be rolled back, belong to that snapshot.
    if (reached.written() != null
        && !reached.offered()
        && area.journal().resume(requireNonNull(reached.loadId()), table)
        && reached.written().files().allPresent(table)) {
      reused.add("write");
      if (sketches != null) {
        restore(sketches);
      }
      return reached;
    }
    area.discardFiles();
    String loadId = UUID.randomUUID().toString();
    area.journal().begin(FileOwner.of(loadId, context, commit));
    Written written;
    try (Sorters parsed = context.finishedSorters(Staged.FOLDER);
        Sorters duplicates = context.finishedSorters(Losers.FOLDER);
        Sorters scratch = context.freshSorters(SORTED)) {
      written =
          new WriteStage(
                  settings.table(),
                  table,
                  reached.staged(),
                  new NewFiles(table, loadId, area.journal()),
                  context.memory(),
                  context.progress(),
                  sketches == null ? ValueObserver.NONE : sketches)
              .run(
                  parsed.sorted(Staged.ROWS),
                  duplicates.sorted(Losers.DROPPED),
                  settings.rules().checksum(),
                  scratch);
    }
    if (sketches != null) {
      save(sketches);
    }
    return area.save(reached.withFiles(loadId, written));
  }

  private void save(TableSketches sketches) throws IOException {
    try (Sorters sorters = context.freshSorters(SKETCHES)) {
      DiskSorter stored = sorters.create(SKETCHES, context.memory().share(Share.SKETCHES), 1);
      try (ExternalSorter.EntryWriter out = stored.newWriter()) {
        for (int position = 0; position < sketches.columns().size(); position++) {
          out.put(RowIds.toKey(position), sketches.columns().get(position).toBytes());
        }
      }
      stored.sort();
    }
  }

  private void restore(TableSketches sketches) throws IOException {
    try (Sorters sorters = context.finishedSorters(SKETCHES);
        ExternalSorter.EntryIterator stored = sorters.sorted(SKETCHES).newIterator()) {
      for (int position = 0; stored.next(); position++) {
        sketches.columns().get(position).merge(ByteBuffer.wrap(stored.value().toByteArray()));
      }
    }
  }
}
