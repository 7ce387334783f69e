package dev.sluice.cdc;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cdc.CaptureState.Phase;
import dev.sluice.connector.Json;
import dev.sluice.ingest.Ingestion;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies the tables that are owed it, one at a time and a chunk at a time.
 *
 * <p>Changes that the first chunk's moment showed are passed over, and all others are applied. A
 * chunk is never older than a change that has been applied. It may be newer than those still to
 * come, but each row ends as the last change to it says. A table with no key is read at a single
 * moment, since its rows cannot be replaced.
 *
 * <p>A table that readers have already gets its copy in one commit, once the log has caught up with
 * the last chunk. The copy is then the table as it was at that place in the log.
 */
final class Backfill<D extends Definition<D>> implements AutoCloseable {
  static final int CHUNK_ROWS = 20_000;

  /** Wide rows, or a rate limit, end a chunk early, so that the log gets its turn. */
  private static final long LONGEST_TURN_NANOS = Duration.ofSeconds(2).toNanos();

  private final Ingestion ingestion;
  private final Database<D> database;
  private final CapturedTables<D> tables;
  private @Nullable CapturedTable<D> table;
  private @Nullable Reading reading;
  private boolean copied;

  Backfill(Ingestion ingestion, Database<D> database, CapturedTables<D> tables) {
    this.ingestion = ingestion;
    this.database = database;
    this.tables = tables;
  }

  boolean isPending() {
    return tables.all().stream().anyMatch(this::isPending);
  }

  private boolean isPending(CapturedTable<D> next) {
    return next.isUnfinished() && (tables.isStreaming() || !next.needsLog());
  }

  /** The log has given every change that the rows read so far may show. */
  void caughtUp() {
    if (table != null && table.isRead()) {
      table.endCopy();
      tables.checkpoint();
    }
  }

  /** Whether a table's last row has been read since this was last asked. */
  boolean takeCopied() {
    boolean was = copied;
    copied = false;
    return was;
  }

  /** Copies a chunk, unless the database cannot give one just now. */
  boolean step() throws SQLException, InterruptedException {
    if (table != null && table.phase() != Phase.COPYING) {
      close();
      table = null;
    }
    if (reading == null && !open()) {
      return false;
    }
    copy(requireNonNull(table), requireNonNull(reading));
    return true;
  }

  /** Whether rows of this table are still to come from a moment that is already past. */
  boolean isReading(CapturedTable<D> other) {
    return reading != null && other.equals(table);
  }

  void finishReading() throws SQLException, InterruptedException {
    while (reading != null && requireNonNull(table).phase() == Phase.COPYING) {
      step();
    }
    close();
  }

  private boolean open() throws SQLException {
    for (CapturedTable<D> next : candidates()) {
      Reading opened = database.read(next.definition(), next.cursor(), CHUNK_ROWS);
      if (opened != null) {
        reading = opened;
        if (!next.equals(table)) {
          ingestion
              .progress()
              .stage("Copying " + CapturedTables.shown(next.definition()), 0, Progress.Unit.ROWS);
        }
        table = next;
        if (next.phase() != Phase.COPYING) {
          next.beginCopy(opened.moment(), tables.isStreaming());
        }
        return true;
      }
    }
    return false;
  }

  /** A table that is locked, or is copied over and over, must not hold up the rest. */
  private List<CapturedTable<D>> candidates() {
    if (table != null && table.isStaged()) {
      return table.isRead() ? List.of() : List.of(table);
    }
    return tables.all().stream()
        .filter(this::isPending)
        .sorted(
            Comparator.comparing((CapturedTable<D> next) -> !next.equals(table))
                .thenComparing(CapturedTable::copiesBegun))
        .toList();
  }

  private void copy(CapturedTable<D> into, Reading from) throws SQLException, InterruptedException {
    boolean keyed = !into.definition().key().isEmpty();
    long start = System.nanoTime();
    for (int rows = 1; rows <= CHUNK_ROWS; rows++) {
      List<@Nullable Object> row = from.next();
      if (row == null) {
        ingestion.progress().advance(rows - 1L);
        close();
        into.endReading();
        copied = true;
        return;
      }
      insert(into, row);
      boolean due = ingestion.isCommitDue();
      boolean last = rows == CHUNK_ROWS || System.nanoTime() - start > LONGEST_TURN_NANOS;
      if (keyed && (due || last)) {
        into.copiedUpTo(from.cursorAfter(row));
      }
      if (due) {
        tables.checkpoint();
      }
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      if (last) {
        ingestion.progress().advance(rows);
        break;
      }
    }
    if (keyed) {
      close();
    }
  }

  private void insert(CapturedTable<D> into, List<@Nullable Object> row) {
    try {
      into.feed().insert(null, row);
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.BAD_ROW) {
        throw e;
      }
      Map<String, @Nullable String> values = RowFeed.describe(into.columns(), row);
      ingestion.reject(
          null, into.place(values), e.rawMessage(), Json.write(Map.of("after", values)));
      into.noteRejection();
    }
  }

  @Override
  public void close() throws SQLException {
    Reading open = reading;
    reading = null;
    if (open != null) {
      open.close();
    }
  }
}
