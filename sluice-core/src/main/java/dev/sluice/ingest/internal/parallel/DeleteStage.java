package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.Places;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.FileEntries;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * Takes the replaced rows of its share of the data files, and at a barrier writes each file's
 * deletes.
 */
public final class DeleteStage implements Stage {
  private static final int THREADS = 4;

  private final IngestContext context;
  private final Outbox out;
  private final Counts counts;
  private final List<Messages.Round> rounds = new ArrayList<>();

  /** By round and table, how many places are in earlier files, and how many in the round's own. */
  private final Map<Long, long[]> expected = new HashMap<>();

  private final Inbox places;

  public DeleteStage(IngestContext context, Outbox out, Counts counts) {
    this.context = context;
    this.out = out;
    this.counts = counts;
    // Each thread reads it with this much.
    this.places = new Inbox(context, context.share(Share.ROUND_PLACES) / THREADS, counts);
  }

  @Override
  public void accept(Entry entry) throws IOException {
    switch (entry.kind()) {
      case PLACE -> add(entry);
      case ROUND -> rounds.add(entry.note(Messages.Round.class));
      case SPILLED -> out.forward(entry);
      default -> throw entry.unexpected();
    }
  }

  private void add(Entry place) throws IOException {
    long id = Messages.Round.idOf(Bytes.readLongBig(place.array(), place.valueStart()), place.id());
    places.add(id, place.key(), Outbox.NOTHING);
    expected.computeIfAbsent(id, absent -> new long[2])[isOwn(place) ? 1 : 0]++;
  }

  /** Whether a place is in a file that its round wrote. */
  static boolean isOwn(Entry place) {
    return place.array()[place.valueStart() + Long.BYTES] != 0;
  }

  @Override
  public void barrier(long checkpoint) throws IOException {
    if (!expected.isEmpty()) {
      places.sorted();
      for (Messages.Round round : rounds) {
        delete(round);
      }
      places.clear();
    }
    if (!expected.isEmpty()) {
      throw new IllegalStateException("Rows were replaced in a round that never came");
    }
    rounds.clear();
    out.flush();
  }

  private void delete(Messages.Round round) throws IOException {
    try (SpillFile spill = new SpillFile(context, round, SpillFile.Content.DELETES);
        MemoryBudget.Reservation memory =
            context.reserve(context.share(Share.ROUND_DELETES), "deleting replaced rows")) {
      for (Messages.Share share : round.shares()) {
        long[] rows = expected.remove(round.idOf(share));
        if (rows == null) {
          continue;
        }
        Table table = share.table().load(context);
        long all = rows[0] + rows[1];
        PositionDeletes deletes = PositionDeletes.listed(table, context.share(Share.ROUND_DELETES));
        Snapshot base = rows[0] == 0 ? null : ScanStage.snapshot(table, share.base());
        deletes.delete(
            files(table, base, rows[1] == 0 ? List.of() : share.files()),
            places.sorted(),
            Places.after(places.prefix(round.idOf(share))),
            Bytes.clamp(all, 1, THREADS),
            Progress.NONE);
        if (deletes.rows() != all) {
          throw new SluiceException(
              ErrorCode.SPILL_DAMAGED,
              "The key index does not agree with "
                  + share.table().name()
                  + ". A restart rebuilds it.");
        }
        list(table, deletes.added(), Entry.Kind.ADDED_DELETES, spill.entries());
        list(table, deletes.replaced(), Entry.Kind.REPLACED_DELETES, spill.entries());
        counts.files.addAndGet(deletes.files());
        spill.endTable(share.table(), out);
        counts.rows.addAndGet(all);
      }
    }
  }

  /** The data files of a snapshot, and those that are not committed yet. */
  static CloseableIterable<FileScanTask> files(
      Table table, @Nullable Snapshot snapshot, List<AddedFiles> added) {
    Map<Integer, String> specs = new HashMap<>();
    Map<Integer, String> schemas = new HashMap<>();
    table
        .specs()
        .forEach(
            (id, spec) -> {
              specs.put(id, PartitionSpecParser.toJson(spec));
              schemas.put(id, SchemaParser.toJson(spec.schema()));
            });
    return CloseableIterable.concat(
        List.of(
            snapshot == null
                ? CloseableIterable.<FileScanTask>empty()
                : table.newScan().useSnapshot(snapshot.snapshotId()).planFiles(),
            CloseableIterable.<DataFile, FileScanTask>transform(
                AddedFiles.all(added).entries(table),
                file ->
                    new BaseFileScanTask(
                        file,
                        null,
                        schemas.get(file.specId()),
                        specs.get(file.specId()),
                        ResidualEvaluator.unpartitioned(Expressions.alwaysTrue())))));
  }

  private static void list(Table table, List<DeleteFile> files, Entry.Kind kind, Outbox spill) {
    for (DeleteFile file : files) {
      spill.add(
          0,
          kind,
          0,
          Outbox.NOTHING,
          Slice.of(
              Buffer.of(
                  FileEntries.toJson(file, requireNonNull(table.specs().get(file.specId()))))));
    }
  }

  @Override
  public void close() throws IOException {
    places.close();
  }
}
