package dev.sluice.flink.internal;

import dev.sluice.Resources;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.parallel.Counts;
import dev.sluice.ingest.internal.parallel.Messages;
import dev.sluice.ingest.internal.parallel.RoundCommitter;
import dev.sluice.internal.io.Closer;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Flink's committer. It opens the lake only in the subtask that has something to commit. */
final class LakeCommitter implements Committer<byte[]> {
  private final Setup setup;
  private final long restored;
  private final Counts counts = new Counts();
  private final Closer closer = new Closer();
  private @Nullable RoundCommitter committer;

  LakeCommitter(Setup setup, CommitterInitContext context) {
    this.setup = setup;
    this.restored = context.getRestoredCheckpointId().orElse(0);
    MetricGroup metrics = context.metricGroup().addGroup("sluice");
    metrics.gauge("rowsCommitted", counts.rows::get);
    metrics.gauge("filesCommitted", counts.files::get);
    metrics.gauge("lastCommitMillis", counts.commitMillis::get);
    metrics.gauge("deletesRedone", counts.redoneDeletes::get);
    if (restored == 0
        && setup.options().resumesFromLake()
        && context.getTaskInfo().getIndexOfThisSubtask() == 0) {
      setup
          .refusals()
          .run(
              () -> {
                try (Closer undo = new Closer()) {
                  undo.add(closer);
                  committer().begin(setup.lineage());
                  undo.transfer();
                }
              });
    }
  }

  private RoundCommitter committer() {
    if (committer == null) {
      IngestContext context = setup.smallContext(closer);
      committer = new RoundCommitter(context, restored, counts, maintenance(context));
    }
    return committer;
  }

  private Consumer<List<TableIdentifier>> maintenance(IngestContext context) {
    MaintenanceOptions options = setup.options().maintenance().orElse(null);
    if (options == null) {
      return tables -> {};
    }
    BiConsumer<List<TableIdentifier>, Resources> work =
        Maintainer.afterCommits(context.lake(), options, context.progress());
    return tables -> work.accept(tables, context.part(Budget.ofMaintenance(setup)));
  }

  @Override
  public void commit(Collection<CommitRequest<byte[]>> requests) {
    setup
        .refusals()
        .run(
            () -> {
              List<Messages.Committable> all = new ArrayList<>();
              for (CommitRequest<byte[]> request : requests) {
                all.add(Messages.Committable.read(request.getCommittable()));
              }
              all.sort(Comparator.comparingLong(committable -> committable.round().id().major()));
              for (Messages.Committable committable : all) {
                committer().commit(committable);
              }
            });
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
