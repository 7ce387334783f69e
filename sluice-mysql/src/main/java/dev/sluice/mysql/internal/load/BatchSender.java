package dev.sluice.mysql.internal.load;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.connector.WriteBehind;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Row;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.mysql.internal.SqlBatch;
import dev.sluice.mysql.internal.SqlText;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends the rows that survive, in input order, in batches that each commit with the load's state.
 */
final class BatchSender {
  private static final int ROWS_PER_BATCH = 10_000;
  private static final int BYTES_PER_BATCH = 1 << 20;

  /** The most that a number, a time or NULL outgrows its cell by, as SQL. */
  private static final int GROWTH_PER_COLUMN = 48;

  private final TargetTable target;
  private final ServerKeys keys;
  private final ServerRows hashes;
  private final StoredLoads loads;
  private final long number;
  private final Progress progress;
  private final List<byte[]> inserts = new ArrayList<>();
  private final List<byte[]> deletes = new ArrayList<>();
  private final Buffer tuple = new Buffer(0);
  private long bytes;
  private long dropped;
  private long sumChange;

  /** The number is the load's. */
  BatchSender(TargetTable target, StoredLoads loads, long number, Progress progress) {
    this.target = target;
    this.keys = new ServerKeys(target);
    this.hashes = new ServerRows(target);
    this.loads = loads;
    this.number = number;
    this.progress = progress;
  }

  /** Refuses rows that may be too long for the server, before any is sent. */
  static void checkFits(TargetTable target, int largestRow) {
    long needed = 2L * largestRow + (long) GROWTH_PER_COLUMN * target.columns().size();
    if (needed > newInserts(target).longestPart()) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "The longest row may take %s as SQL, which is more than the server's max_allowed_packet. Raise that. Nothing was loaded."
              .formatted(new ByteSize(needed)));
    }
  }

  private static SqlBatch newInserts(TargetTable target) {
    return SqlBatch.inserts(target.table(), target.columns(), "");
  }

  /** Goes on after the state's last row, and returns the state at the end. */
  LoadState send(
      LoadState from,
      ExternalSorter staged,
      long count,
      ExternalSorter losers,
      ExternalSorter displaced)
      throws IOException {
    progress.stage("write", count - from.stored() - from.dropped(), Progress.Unit.ROWS);
    LoadState state = from;
    try (WriteBehind behind = new WriteBehind();
        StagedRows rows = new StagedRows(staged, target.columns().size());
        ExternalSorter.EntryIterator drops = losers.newIterator();
        ExternalSorter.EntryIterator deletions = displaced.newIterator()) {
      boolean hasDrop = drops.seek(RowIds.toKey(from.lastRow() + 1));
      boolean hasDeletion = deletions.next();
      while (rows.next()) {
        if (rows.id() <= from.lastRow()) {
          continue;
        }
        for (;
            hasDeletion && RowIds.ofKey(deletions.key()) == rows.id();
            hasDeletion = deletions.next()) {
          delete(deletions.value());
        }
        if (hasDrop && RowIds.ofKey(drops.key()) == rows.id()) {
          dropped++;
          hasDrop = drops.next();
        } else {
          insert(rows.row());
        }
        if (inserts.size() + dropped == ROWS_PER_BATCH || bytes >= BYTES_PER_BATCH) {
          state = commit(state, rows.id(), behind);
        }
      }
      if (hasDrop || hasDeletion) {
        throw new IllegalStateException("A duplicate was not among the staged rows");
      }
      return inserts.size() + dropped == 0 ? state : commit(state, rows.id(), behind);
    }
  }

  private void delete(Slice noted) {
    byte[] cells = Buffer.of(noted.toByteArray()).array();
    sumChange -= Cells.number(cells, 0);
    keep(deletes, keys.condition(cells, Cells.end(cells, 0)));
  }

  private void insert(Row row) {
    tuple.clear();
    for (int column = 0; column < target.columns().size(); column++) {
      tuple.add(column == 0 ? '(' : ',');
      SqlText.addValue(
          target.columns().get(column),
          target.types().get(column),
          row.data(),
          row.cell(column),
          tuple);
    }
    tuple.add(')');
    sumChange += hashes.hash(row);
    keep(inserts, tuple.toByteArray());
  }

  private void keep(List<byte[]> parts, byte[] part) {
    parts.add(part);
    bytes += part.length;
  }

  /** The server takes this batch while the next is made. */
  private LoadState commit(LoadState before, long lastRow, WriteBehind behind) throws IOException {
    Workers.checkInterrupt();
    LoadState after = before.after(lastRow, inserts.size(), dropped, deletes.size(), sumChange);
    List<byte[]> inserted = List.copyOf(inserts);
    List<byte[]> deleted = List.copyOf(deletes);
    long rows = inserts.size() + dropped;
    behind.start(
        () -> {
          write(before, after, inserted, deleted);
          progress.advance(rows);
        });
    inserts.clear();
    deletes.clear();
    bytes = 0;
    dropped = 0;
    sumChange = 0;
    return after;
  }

  private void write(LoadState before, LoadState after, List<byte[]> inserted, List<byte[]> deleted)
      throws IOException {
    MySqlConnection connection = target.connection();
    connection.execute("BEGIN");
    loads.advance(number, before, after);
    SqlBatch deleting = SqlBatch.deletes(target.table());
    deleted.forEach(deleting::add);
    if (deleting.flush() != deleted.size()) {
      throw target
          .table()
          .refusal(
              "has been changed by another writer during the load. Pause the others, and run"
                  + " again");
    }
    SqlBatch inserting = newInserts(target);
    inserted.forEach(inserting::add);
    inserting.flush();
    connection.execute("COMMIT");
  }
}
