package dev.sluice.ingest.internal;

import dev.sluice.MemoryBudget;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Json;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.ManifestSpool;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * Commits one table's share of a batch as one snapshot. The data files serve every attempt. The
 * deletes hold only for the snapshot that they were looked up in, and are made again after another
 * writer's.
 */
final class TableCommit {
  private static final byte[] NOTHING = new byte[0];

  private final IngestContext context;
  private final IndexUpkeep upkeep;
  private final Destination destination;
  private final TableClaim claim;
  private final Outcomes outcomes;
  private final Path scratch;

  /**
   * What is ready to follow one snapshot.
   *
   * @param update null for a table without a key
   */
  private record Prepared(
      @Nullable Long parent, PositionDeletes deletes, TableIndex.@Nullable Update update) {}

  TableCommit(
      IngestContext context,
      IndexUpkeep upkeep,
      Destination destination,
      Outcomes outcomes,
      Path scratch) {
    this.context = context;
    this.upkeep = upkeep;
    this.destination = destination;
    this.claim = destination.part().claim;
    this.outcomes = outcomes;
    this.scratch = scratch;
  }

  /** Returns nothing if the events came to nothing. */
  Optional<Totals.Change> run() throws IOException {
    Marker marker = claim.nextMarker(destination.part().positions);
    Table table = context.lake().table(destination.name());
    AddedFiles files = list(table);
    Prepared prepared = null;
    RuntimeException unknown = null;
    try (Closer closer = new Closer()) {
      for (int attempt = 0; attempt < PropertySwap.ATTEMPTS; attempt++) {
        PropertySwap.pause(attempt);
        PendingCommit pending = PendingCommit.changing(table);
        Table now = pending.table();
        Hold found = claim.checkHeld(now);
        if (prepared != null && marker.equals(found.last())) {
          // An attempt whose reply was lost. The index catches up with it when it is next used.
          return Optional.of(done(found, files, prepared));
        } else if (!found.equals(claim.hold())) {
          throw TableClaim.outOfStep(
              destination.name(),
              "has had its property " + TableClaim.property(context) + " changed");
        }
        Optional<SluiceException> doubt = claim.doubt(now);
        if (doubt.isPresent()
            && !destination.part().startsAnew
            && !destination.name().equals(context.settings().deadLetter())) {
          throw doubt.get();
        } else if (prepared == null || !Objects.equals(prepared.parent(), IndexUpkeep.head(now))) {
          prepared = prepare(now, closer, scratch.resolve("attempt-" + attempt));
        }
        boolean truncates = destination.part().truncates() && hasFiles(now);
        if (files.count() == 0
            && prepared.deletes().rows() == 0
            && !truncates
            && doubt.isEmpty()
            && unknown == null) {
          return Optional.empty();
        } else if (truncates) {
          pending.truncate();
          // Their rows go too, so they must not carry on as if nothing had happened.
          pending.removeProperties(TableClaim.otherHolds(context, now));
        }
        String property = TableClaim.property(context);
        long snapshot =
            pending
                .addSnapshot(files, prepared.deletes(), Map.of(property, Json.text(marker)))
                .snapshotId();
        Hold next =
            new Hold(
                Hold.FORMAT,
                marker.stream(),
                marker.epoch(),
                marker,
                snapshot,
                destination.part().shape);
        pending.setProperties(Map.of(property, Json.text(next)));
        PendingCommit.Outcome outcome = pending.commit();
        if (outcome instanceof PendingCommit.Outcome.Committed) {
          Totals.Change change = done(next, files, prepared);
          if (prepared.update() != null) {
            prepared.update().offer(snapshot);
          }
          return Optional.of(change);
        } else if (outcome instanceof PendingCommit.Outcome.Unknown lost) {
          unknown = lost.cause();
        }
      }
    } finally {
      LocalFiles.deleteTree(scratch);
    }
    throw PropertySwap.gaveUp(destination.name(), unknown);
  }

  private static boolean hasFiles(Table table) {
    return table.currentSnapshot() != null
        && !"0"
            .equals(table.currentSnapshot().summary().get(SnapshotSummary.TOTAL_DATA_FILES_PROP));
  }

  private Totals.Change done(Hold hold, AddedFiles files, Prepared prepared) {
    claim.committed(hold);
    return new Totals.Change(
        files.rows(), prepared.deletes().rows(), files.count(), prepared.deletes().files());
  }

  /** From here on a file may be in a commit, so none is listed for removal. */
  private static NewFiles unlisted(Table table) {
    return new NewFiles(table, UUID.randomUUID().toString(), location -> {});
  }

  private AddedFiles list(Table table) throws IOException {
    try (ManifestSpool manifests = new ManifestSpool(table, destination.spec(), unlisted(table))) {
      outcomes.forEachFile(destination, manifests::add);
      return manifests.finish();
    }
  }

  private Prepared prepare(Table table, Closer closer, Path folder) throws IOException {
    long share = context.percent(10) / context.committers();
    PositionDeletes deletes =
        new PositionDeletes(
            table, unlisted(table), Math.min(share, 1024 + 256L * destination.part().events));
    if (!destination.isKeyed()) {
      return new Prepared(IndexUpkeep.head(table), deletes, null);
    }
    List<Integer> key = destination.part().shape.key();
    TableIndex index =
        destination.part().truncates() ? upkeep.emptied(table, key) : upkeep.current(table, key);
    TableIndex.Update update = closer.add(index.newUpdate());
    try (Sorters sorters = Sorters.fresh(folder, context.resources().memory())) {
      ExternalSorter stale =
          sorters.create("stale", Math.min(share, 128L * destination.part().events), 1);
      long expected = findStale(index, update, stale);
      if (expected > 0) {
        try (MemoryBudget.Reservation memory = context.reserve(share, "deleting replaced rows")) {
          delete(table, stale, deletes);
        }
      }
      if (deletes.rows() != expected) {
        throw index.wrong(destination.name());
      }
    }
    return new Prepared(IndexUpkeep.head(table), deletes, update);
  }

  /** Sorts the places of the rows that the batch replaces, and returns their number. */
  private long findStale(TableIndex index, TableIndex.Update update, ExternalSorter stale)
      throws IOException {
    AtomicLong count = new AtomicLong();
    try (TableIndex.Reader reader = index.newReader();
        ExternalSorter.EntryWriter out = stale.newWriter()) {
      outcomes.forEachKey(
          destination,
          (key, place) -> {
            byte[] earlier = reader.find(key);
            for (int at = 0; at < earlier.length; at += Places.BYTES) {
              out.put(earlier, at, Places.BYTES, NOTHING, 0, 0);
              count.incrementAndGet();
            }
            if (place.length() > 0 || earlier.length > 0) {
              update.put(key, place);
            }
          });
    }
    stale.sort();
    return count.get();
  }

  private static void delete(Table table, ExternalSorter stale, PositionDeletes deletes)
      throws IOException {
    try (ExternalSorter.EntryIterator places = stale.newIterator();
        PositionDeletes.Writer writer = deletes.newWriter(1);
        CloseableIterable<FileScanTask> files = table.newScan().planFiles()) {
      for (FileScanTask file : files) {
        long id = Places.fileId(file.file().location());
        if (Places.seek(places, id)) {
          writer.delete(
              file,
              position -> {
                do {
                  position.accept(Places.position(places));
                } while (places.next() && Places.isIn(places, id));
              });
        }
      }
    }
    deletes.finish();
  }
}
