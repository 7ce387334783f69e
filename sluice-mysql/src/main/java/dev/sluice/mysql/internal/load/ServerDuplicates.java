package dev.sluice.mysql.internal.load;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.duplicates.Losers;
import dev.sluice.load.internal.duplicates.Resolution;
import dev.sluice.load.internal.duplicates.RowNames;
import dev.sluice.load.internal.history.RowPlace;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds the duplicates among the staged rows and the server's, and leaves the {@link Losers}.
 *
 * <p>A row of the table is deleted in the batch of one input row, its cause: under REPLACE the
 * first that takes its place, and under REMOVE the last that shares a key with it. So whichever
 * batch a load stops after, the rows that are left are judged the same against the table as it then
 * is.
 */
final class ServerDuplicates {
  /**
   * The rows to delete, keyed by cause and id. A value is the row's hash and the cells of its keys.
   */
  private static final String DELETIONS = "deletions";

  /** Such values for every row, by id. */
  private static final String VALUES = "values";

  private final TargetTable target;
  private final ServerKeys keys;
  private final ServerRows rows;
  private final LoadSettings.Rules rules;
  private final LoadMemory memory;
  private final Progress progress;
  private @Nullable ExternalSorter reopened;
  private final Buffer value = new Buffer(0);

  /**
   * What was found.
   *
   * @param before of the table's rows. Its sum is worthless if the checksum is off.
   * @param first under ERROR, the duplicate that stops the load
   */
  record Found(Checksum before, Optional<Losers.Loss> first) {}

  ServerDuplicates(
      TargetTable target, LoadSettings.Rules rules, LoadMemory memory, Progress progress) {
    this.target = target;
    this.keys = new ServerKeys(target);
    this.rows = new ServerRows(target);
    this.rules = rules;
    this.memory = memory;
    this.progress = progress;
  }

  /** The second connection is for questions about collations. */
  Found run(
      ExternalSorter staged,
      long count,
      OnDuplicate action,
      MySqlConnection second,
      Sorters sorters)
      throws IOException {
    DiskSorter values = sorters.create(VALUES, memory.share(Share.SERVER_KEYS), 1);
    DiskSorter existing = sorters.create("existing", memory.share(Share.SERVER_KEYS), 1);
    DiskSorter input = sorters.create("input", memory.share(Share.SERVER_KEYS), 1);
    Checksum before = Checksum.EMPTY;
    Weights weights = new Weights(second);
    try (ExternalSorter.EntryWriter notes = values.newWriter();
        ServerKeys.Writer existingKeys = keys.new Writer(existing, action, weights);
        ServerKeys.Writer inputKeys = keys.new Writer(input, action, weights);
        StagedRows given = new StagedRows(staged, target.columns().size())) {
      if (rules.checksum() || keys.count() > 0) {
        progress.stage("existing keys", 0, Progress.Unit.ROWS);
        AtomicLong number = new AtomicLong();
        before =
            rows.read(
                column -> rules.checksum() || keys.has(column),
                row ->
                    note(RowIds.ofExisting(0, number.getAndIncrement()), row, existingKeys, notes),
                progress);
      }
      progress.stage("keys", count, Progress.Unit.ROWS);
      while (keys.count() > 0 && given.next()) {
        note(given.id(), given.row(), inputKeys, notes);
        progress.advance(1);
      }
      existingKeys.flush();
      inputKeys.flush();
    }
    values.sort();
    existing.sort();
    input.sort();
    Optional<Losers.Loss> first =
        new Resolution(action, rules.maxErrorRecords(), keys.count(), memory, progress)
            .run(count, input, existing, sorters, true);
    return new Found(before, first);
  }

  private void note(long id, Row row, ServerKeys.Writer entries, ExternalSorter.EntryWriter notes)
      throws IOException {
    if (keys.count() > 0) {
      entries.add(id, row);
      value.clear();
      Cells.addNumber(value, RowIds.isInput(id) ? 0 : rows.hash(row));
      keys.addCells(row, value);
      notes.put(RowIds.toKey(id), 0, Long.BYTES, value.array(), 0, value.size());
    }
  }

  /** Sorts the {@link #DELETIONS} whose causes come after the given row. */
  ExternalSorter deletions(OnDuplicate action, long after, Sorters sorters) throws IOException {
    DiskSorter deletions = sorters.create(DELETIONS, memory.share(Share.SERVER_DELETIONS), 1);

    try (ExternalSorter.EntryIterator displaced = sorters.sorted(Losers.DISPLACED).newIterator();
        ExternalSorter.EntryIterator values = values(sorters).newIterator();
        ExternalSorter.EntryWriter out = deletions.newWriter()) {
      for (boolean more = displaced.next(); more; ) {
        long id = RowIds.ofKey(displaced.key());
        long cause = Losers.cause(displaced.key());
        while ((more = displaced.next()) && RowIds.ofKey(displaced.key()) == id) {
          cause = action == OnDuplicate.REMOVE ? Losers.cause(displaced.key()) : cause;
        }
        while (values.next() && RowIds.ofKey(values.key()) < id) {
          Workers.checkInterrupt();
        }
        if (cause > after) {
          out.put(
              ByteBuffer.allocate(2 * Long.BYTES).putLong(cause).putLong(id).array(),
              values.value().toByteArray());
        }
      }
    }
    deletions.sort();
    return deletions;
  }

  private ExternalSorter values(Sorters sorters) throws IOException {
    if (reopened == null) {
      reopened = sorters.sorted(VALUES);
    }
    return reopened;
  }

  /** Valid while the sorters are open. */
  RowNames names(List<OpenInput> inputs, Sorters sorters) throws IOException {
    ExternalSorter.EntryIterator values = values(sorters).newIterator();
    return new RowNames() {
      @Override
      public RowPlace place(long id) {
        return RowIds.isInput(id)
            ? RowNames.ofInput(inputs, id)
            : new RowPlace(target.table().toString(), 0, true, true);
      }

      @Override
      public Map<String, String> key(Losers.Loss loss) throws IOException {
        values.seek(RowIds.toKey(loss.id()));
        byte[] cells = Buffer.of(values.value().toByteArray()).array();
        return keys.values(loss.keyNumber(), cells, Cells.end(cells, 0));
      }
    };
  }
}
