package dev.sluice.capture.internal.database;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.capture.internal.database.CaptureState.Phase;
import dev.sluice.ingest.Ingestion;
import dev.sluice.internal.io.Json;
import dev.sluice.internal.text.ValueText;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Copies the tables that are owed it, one at a time and a chunk at a time.
 *
 * <p>Changes that the first chunk's moment showed are passed over, and all others are applied. A
 * chunk is never older than a change that has been applied. It may be newer than those still to
 * come, but each row ends as the last change to it says. A table with no key is read at a single
 * moment, since its rows cannot be replaced.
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
    return tables.all().stream().anyMatch(Backfill::isUnfinished);
  }

  private static boolean isUnfinished(CapturedTable<?> table) {
    return table.phase() == Phase.OWED || table.phase() == Phase.COPYING;
  }

  /** Whether a table's copy has ended since this was last asked. */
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
    // One table that is locked must not hold up the rest.
    List<CapturedTable<D>> candidates =
        tables.all().stream()
            .filter(Backfill::isUnfinished)
            .sorted(Comparator.comparing(next -> !next.equals(table)))
            .toList();
    for (CapturedTable<D> next : candidates) {
      Reading opened = database.read(next.definition(), next.cursor(), CHUNK_ROWS);
      if (opened != null) {
        reading = opened;
        if (!next.equals(table)) {
          ingestion
              .progress()
              .stage("Copying " + CapturedTables.shown(next.definition()), 0, Progress.Unit.ROWS);
        }
        table = next;
        if (next.phase() == Phase.OWED) {
          next.beginCopy(opened.moment());
        }
        return true;
      }
    }
    return false;
  }

  private void copy(CapturedTable<D> into, Reading from) throws SQLException, InterruptedException {
    boolean keyed = !into.definition().key().isEmpty();
    long start = System.nanoTime();
    for (int rows = 1; rows <= CHUNK_ROWS; rows++) {
      List<@Nullable Object> row = from.next();
      if (row == null) {
        ingestion.progress().advance(rows - 1L);
        close();
        into.endCopy();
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
      String key =
          into.definition().key().stream()
              .map(
                  column ->
                      ", "
                          + ValueText.printable(column)
                          + " "
                          + ValueText.quote(String.valueOf(values.get(column))))
              .collect(Collectors.joining());
      ingestion.reject(
          null,
          CapturedTables.shown(into.definition()) + key,
          e.getMessage(),
          Json.write(Map.of("after", values)));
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
