package dev.sluice.ingest.internal.parallel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.ingest.internal.Checkpoints;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.KeyChanges;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.internal.write.Places;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.lake.internal.TableFacts;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.jspecify.annotations.Nullable;

/**
 * The deletes of one table's share of a round. The stages have written them for one snapshot. If
 * the table has moved on, they are made again from the spilled keys and places, and from the rows
 * that have changed since: no index is needed, and the table is not read whole.
 */
record SpilledDeletes(
    IngestContext context,
    Notes.Share share,
    List<Notes.Spilled> spills,
    boolean waited,
    Counts counts) {
  private static final byte[] NOTHING = new byte[0];
  // What follows a place in the sorter.
  private static final int REPLACED = 0;
  private static final int GONE = 1;

  PositionDeletes delete(Table table) throws IOException {
    if (share.formatVersion() == TableUtil.formatVersion(table)
        && (!share.looksUp() || Objects.equals(share.base(), TableFacts.head(table)))) {
      PositionDeletes deletes = prepared(table);
      // While a savepoint waits, a clean-up of orphans may take them.
      if (!waited
          || deletes.added().stream()
              .allMatch(file -> table.io().newInputFile(file.location()).exists())) {
        return deletes;
      }
    }
    counts.redoneDeletes.incrementAndGet();
    Snapshot base = share.base() == null ? null : table.snapshot(share.base());
    try {
      return redo(table, base);
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.FULL_RELOAD_NEEDED) {
        throw e;
      }
      return redo(table, null);
    }
  }

  private void read(boolean deletes, SpillFile.Work work) throws IOException {
    List<Notes.Spilled> wanted =
        spills.stream().filter(stretch -> stretch.deletes() == deletes).toList();
    if (!wanted.isEmpty()) {
      Table home = Checkpoints.table(context);
      for (Notes.Spilled stretch : wanted) {
        SpillFile.read(home, stretch, work);
      }
    }
  }

  private PositionDeletes prepared(Table table) throws IOException {
    List<DeleteFile> added = new ArrayList<>();
    List<DeleteFile> replaced = new ArrayList<>();
    read(
        /* deletes= */ true,
        entry ->
            (entry.kind() == Entry.Kind.ADDED_DELETES ? added : replaced)
                .add(
                    (DeleteFile)
                        ContentFileParser.fromJson(entry.note(JsonNode.class), table.specs())));
    PositionDeletes deletes = PositionDeletes.listed(table, 0);
    deletes.adopt(added, replaced);
    return deletes;
  }

  /** With no base, all of the table's rows count as new. */
  private PositionDeletes redo(Table table, @Nullable Snapshot base) throws IOException {
    try (Scratch scratch = new Scratch(context.resources())) {
      ExternalSorter keys = scratch.sorter("keys", context.percent(20));
      ExternalSorter places = scratch.sorter("places", context.percent(20));
      try (ExternalSorter.EntryWriter marks = places.newWriter()) {
        try (ExternalSorter.EntryWriter out = keys.newWriter()) {
          read(
              /* deletes= */ false,
              entry -> {
                if (entry.kind() == Entry.Kind.KEY) {
                  out.put(entry.array(), entry.keyStart(), entry.keyLength(), NOTHING, 0, 0);
                } else if (entry.kind() == Entry.Kind.PLACE
                    && (base != null || DeleteStage.isOwn(entry))) {
                  mark(marks, entry.array(), entry.keyStart(), REPLACED);
                }
              });
        }
        keys.sort();
        if (share.looksUp()) {
          markChanges(table, base, keys, marks);
        }
      }
      places.sort();
      PositionDeletes deletes =
          new PositionDeletes(table, NewFiles.unlisted(table), context.percent(20));
      try (MemoryBudget.Reservation memory =
          context.reserve(context.percent(20), "deleting replaced rows")) {
        Places.delete(
            DeleteStage.files(
                table, share.looksUp() ? table.currentSnapshot() : null, share.files()),
            places,
            (key, position, rows) -> rows.set(position, markOf(key) == REPLACED),
            deletes,
            1);
      }
      if (deletes.rows() != count(places)) {
        throw new SluiceException(
            ErrorCode.SPILL_DAMAGED,
            "The places that a checkpoint holds do not agree with "
                + share.table().name()
                + ". Start the job without state.");
      }
      return deletes;
    }
  }

  private static void mark(ExternalSorter.EntryWriter marks, byte[] data, int place, int mark)
      throws IOException {
    byte[] key =
        Arrays.copyOf(Arrays.copyOfRange(data, place, place + Places.BYTES), Places.BYTES + 1);
    key[Places.BYTES] = (byte) mark;
    marks.put(key, NOTHING);
  }

  private static int markOf(Slice key) {
    return key.array()[key.offset() + Places.BYTES];
  }

  /**
   * A row that has gone had one of the round's keys in the base, so it was marked as replaced too.
   */
  private static long count(ExternalSorter places) throws IOException {
    long rows = 0;
    try (ExternalSorter.EntryIterator marks = places.newIterator()) {
      while (marks.next()) {
        rows += markOf(marks.key()) == REPLACED ? 1 : -1;
      }
    }
    return rows;
  }

  /**
   * Marks the rows with the round's keys that have entered the table since the base, or have left
   * it.
   */
  private void markChanges(
      Table table, @Nullable Snapshot base, ExternalSorter keys, ExternalSorter.EntryWriter marks)
      throws IOException {
    try (Workspace workspace = new Workspace(context.resources(), Progress.NONE)) {
      ExternalSorter changes = KeyChanges.since(table, base, share.table().key(), workspace);
      try (ExternalSorter.EntryIterator change = changes.newIterator();
          ExternalSorter.EntryIterator key = keys.newIterator()) {
        boolean more = key.next();
        while (more && change.next()) {
          Slice entry = change.key();
          int end = entry.offset() + KeyChanges.keyLength(entry.length());
          byte[] changed = Arrays.copyOfRange(entry.array(), entry.offset(), end);
          while (more && key.key().compareTo(changed) < 0) {
            more = key.next();
          }
          if (more && key.key().compareTo(changed) == 0) {
            mark(marks, entry.array(), end + 1, entry.array()[end] == 0 ? GONE : REPLACED);
          }
        }
      }
    }
  }
}
