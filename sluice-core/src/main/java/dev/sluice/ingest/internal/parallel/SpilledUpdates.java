package dev.sluice.ingest.internal.parallel;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.schema.RowMapping;
import dev.sluice.ingest.internal.unchanged.EventRow;
import dev.sluice.ingest.internal.unchanged.UnchangedValues;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * Completes and writes the rows of a round that lack unchanged values. The committer does it,
 * because only then are all earlier rounds in the table.
 *
 * <p>Each key's versions are sorted from the newest, and its rows in the table come last. A row
 * takes values from one version after another, until it is whole or reaches one that is in a file.
 * A change of key leads on to the versions of the old key.
 */
final class SpilledUpdates {
  /** A row is held by each sorter that it passes through, and completing it can double it. */
  private static final int COPIES_OF_A_ROW = 4;

  private final IngestContext context;
  private final Table table;
  private final SpilledKeys keys;
  private final Destination destination;
  private final Map<Integer, RowMapping> upgrades = new HashMap<>();
  private final Buffer key = new Buffer(0);
  private final Buffer stored = new Buffer(0);
  private final EventRow row = new EventRow();
  private final EventRow earlier = new EventRow();
  private int largestRow;

  /** Takes all of the context's memory, and more for rows that are larger than a sorter's block. */
  static AddedFiles write(
      IngestContext context, Messages.Share share, List<Messages.Spilled> versions, Table table)
      throws IOException {
    return new SpilledUpdates(
            context.withRoomFor(COPIES_OF_A_ROW * context.settings().maxRowSize().bytes()),
            share,
            versions,
            table)
        .write();
  }

  private SpilledUpdates(
      IngestContext context, Messages.Share share, List<Messages.Spilled> versions, Table table) {
    this.context = context;
    this.table = table;
    this.keys = new SpilledKeys(context, share, versions);
    // The rows are not counted yet, so the encoders get their whole share.
    this.destination =
        Destination.of(
            new Destination.Portion(
                0,
                share.table().name(),
                share.table().key(),
                0,
                Integer.MAX_VALUE,
                context.memory()),
            table,
            NewFiles.unlisted(table));
  }

  private AddedFiles write() throws IOException {
    try (Scratch scratch = new Scratch(context.resources())) {
      ExternalSorter versions = scratch.sorter("versions", context.share(Share.COMMITTER_SORTER));
      sort(versions);
      PartitionedRows rows =
          new PartitionedRows(scratch.sorter("rows", context.share(Share.COMMITTER_ROWS)));
      UnchangedValues values =
          new UnchangedValues(
              destination, scratch.sorter("partial", context.share(Share.COMMITTER_SORTER)));
      try (ExternalSorter.EntryIterator inOrder = versions.newIterator();
          ExternalSorter.EntryIterator oldKeys = versions.newIterator();
          PartitionedRows.Writer whole = rows.newWriter()) {
        Cursor newest = new Cursor(inOrder);
        for (newest.next(); newest.more; newest.skip(key)) {
          newest.copyKey(key);
          if (newest.action() == Action.UPDATE) {
            complete(newest, new Cursor(oldKeys), whole, values);
          }
        }
      }
      if (!values.fill(table, keys.files(table), rows)) {
        throw keys.wrong();
      }
      Outcomes outcomes =
          new Outcomes(scratch.sorter("outcomes", context.share(Share.SLICE_OUTCOMES)));
      context
          .fileStage(List.of(destination), Math.max(largestRow, values.largestRow()))
          .run(rows, outcomes);
      outcomes.sort();
      return outcomes.list(destination, table);
    }
  }

  private void sort(ExternalSorter versions) throws IOException {
    try (ExternalSorter.EntryWriter out = versions.newWriter()) {
      keys.locate(
          table,
          version -> out.put(version.key().toByteArray(), version.value().toByteArray()),
          (ofRows, places) -> {
            byte[] oldest =
                Arrays.copyOf(ofRows.toByteArray(), ofRows.length() + Router.VERSION_BYTES);
            Arrays.fill(oldest, ofRows.length(), oldest.length, (byte) 0xFF);
            Action.WRITE.start(stored).add(places.array(), places.offset(), places.length());
            out.put(oldest, stored.toByteArray());
          });
    }
    versions.sort();
  }

  /** Follows the versions back from a key's newest. */
  private void complete(
      Cursor newest, Cursor oldKeys, PartitionedRows.Writer whole, UnchangedValues values)
      throws IOException {
    Cursor version = newest;
    read(version, row);
    while (!row.isWhole()) {
      if (row.origin().size() > 0) {
        byte[] update = version.entries.key().toByteArray();
        version = oldKeys;
        // A change of key that is delivered twice has moved the row already.
        if (!version.toRowBefore(row.origin().toByteArray()) && !version.toRowBefore(update)) {
          throw row.nowhere(destination);
        }
      } else if (!version.toEarlierRow()) {
        throw row.nowhere(destination);
      }
      if (version.action() == Action.WRITE) {
        values.add(key, row, Action.detail(version.entries.value()).toByteArray());
        return;
      }
      read(version, earlier);
      row.inherit(earlier, destination);
    }
    largestRow = Math.max(largestRow, row.cells().size());
    whole.add(destination, key, row.cells());
  }

  private void read(Cursor version, EventRow into) throws IOException {
    Slice update = Action.detail(version.entries.value());
    stored.set(update.array(), update.offset(), update.length());
    into.read(
        stored, upgrades.computeIfAbsent(EventRow.schemaOf(stored), this::upgrade), destination);
  }

  private RowMapping upgrade(int id) {
    Schema schema = table.schemas().get(id);
    if (schema == null) {
      throw new SluiceException(
          ErrorCode.STATE_STALE,
          "%s has lost the schema that a checkpoint's rows have. Start the job without state."
              .formatted(destination.name()));
    }
    return RowMapping.byId(schema, destination.schema());
  }

  /** A position among the sorted versions. */
  private final class Cursor {
    final ExternalSorter.EntryIterator entries;
    private final Buffer current = new Buffer(0);
    boolean more;

    Cursor(ExternalSorter.EntryIterator entries) {
      this.entries = entries;
    }

    void next() throws IOException {
      more = entries.next();
    }

    Action action() throws IOException {
      return Action.of(entries.value());
    }

    void copyKey(Buffer out) {
      Slice entry = entries.key();
      out.set(entry.array(), entry.offset(), entry.length() - Router.VERSION_BYTES);
    }

    private boolean isAt(Buffer wanted) {
      return more
          && wanted.holds(
              entries.key().array(),
              entries.key().offset(),
              entries.key().length() - Router.VERSION_BYTES);
    }

    /** Moves past what is left of a key's versions. */
    void skip(Buffer done) throws IOException {
      while (isAt(done)) {
        next();
      }
    }

    /** Moves on, and tells whether the key had a row before the version that it was at. */
    boolean toEarlierRow() throws IOException {
      copyKey(current);
      next();
      return isAt(current) && (action() == Action.WRITE || action() == Action.UPDATE);
    }

    /** Does the same from this key and version. */
    boolean toRowBefore(byte[] versioned) throws IOException {
      if (!entries.seek(versioned) || entries.key().compareTo(versioned) != 0) {
        throw keys.wrong();
      }
      return toEarlierRow();
    }
  }
}
