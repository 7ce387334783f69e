package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.Ingestion;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * One run of a database into the lake: the first copy of its tables, then its log. Later copies
 * take turns with the log.
 *
 * <p>A checkpoint may fall anywhere between two changes. Its bookmark is the boundary before them,
 * and the engine skips what it already has of that transaction.
 *
 * @param <D> how the database describes a table
 */
public final class Capture<D extends Definition<D>> {
  static final Duration PAUSE = Duration.ofMillis(50);
  private static final int ENTRIES_A_TURN = Backfill.CHUNK_ROWS;

  private final Ingestion ingestion;
  private final Database<D> database;
  private final CapturedTables<D> tables;
  private final Backfill<D> backfill;
  private final ChangeRouter<D> router;

  /** The last boundary of the log. */
  private long reached = Long.MIN_VALUE;

  /** Where the log must get to for the tables to be whole, and as new as the start of the run. */
  private long goal;

  /** Where the log will have passed everything that was read from the tables. */
  private long horizon;

  private Capture(Ingestion ingestion, Database<D> database) throws IOException {
    this.ingestion = ingestion;
    this.database = database;
    this.tables = new CapturedTables<>(ingestion, database);
    this.backfill = new Backfill<>(ingestion, database, tables);
    this.router = new ChangeRouter<>(ingestion, database, tables, backfill);
  }

  /** Does what {@link EventSource#run} promises. */
  public static <D extends Definition<D>> void run(Ingestion ingestion, Database<D> database)
      throws IOException, SQLException {
    Capture<D> capture = new Capture<>(ingestion, database);
    try (Backfill<D> backfill = capture.backfill) {
      capture.run();
    } catch (InterruptedException e) {
      // Being interrupted is how a run is told to end.
      if (capture.tables.bookmark() != null) {
        capture.tables.store();
      }
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.BAD_EVENT) {
        capture.tables.store();
      }
      throw e;
    }
  }

  /**
   * Makes the checks that a first run will make, for a database that wants them before it changes
   * anything.
   */
  public static void checkFirstRun(Ingestion ingestion, List<? extends Definition<?>> chosen) {
    CapturedTables.checkChoice(ingestion.options(), chosen);
    ingestion.checkReplaceable(chosen.stream().map(Definition::lakeName).toList());
  }

  private void run() throws SQLException, InterruptedException {
    String bookmark =
        database.open(
            tables.bookmark(),
            kept -> {
              tables.moveTo(kept);
              tables.store();
            });
    tables.moveTo(bookmark);
    tables.start();
    while (!tables.isStreaming() && backfill.isPending()) {
      if (!backfill.step()) {
        Thread.sleep(PAUSE.toMillis());
      }
      tables.reviewIfDue();
    }
    if (!tables.isStreaming()) {
      // In a batch of its own, the first copy has no deletes.
      tables.checkpoint();
    }
    try (Log log = database.follow(bookmark)) {
      tables.startStreaming(log);
      try {
        stream(log);
      } catch (InterruptedException e) {
        ingestion.progress().note("Stopping.");
      }
      tables.store();
    }
  }

  private void stream(Log log) throws SQLException, InterruptedException {
    ingestion.progress().stage("Reading the log", 0, Progress.Unit.ROWS);
    backfill.takeCopied();
    goal = database.end();
    horizon = goal;
    do {
      boolean copying = backfill.isPending() && backfill.step();
      takeTurn(log, copying ? Duration.ZERO : PAUSE);
      if (backfill.takeCopied()) {
        goal = database.end();
        horizon = goal;
      } else if (reached >= goal) {
        backfill.caughtUp();
        if (reached >= horizon) {
          settle();
        }
      }
      tables.reviewIfDue();
    } while (ingestion.options().follow() || !isCaughtUp());
  }

  private void takeTurn(Log log, Duration wait) throws SQLException, InterruptedException {
    long end = System.nanoTime() + Duration.ofMillis(500).toNanos();
    boolean more = true;
    for (int i = 0; more && i < ENTRIES_A_TURN && System.nanoTime() - end < 0; i++) {
      LogEntry entry = log.next(i == 0 ? wait : PAUSE);
      if (entry instanceof LogEntry.Change change) {
        router.route(change);
        ingestion.progress().advance(1);
      } else if (entry instanceof LogEntry.Redefined) {
        tables.review();
      } else if (entry instanceof LogEntry.Rewritten rewritten) {
        router.copyAgain(rewritten);
      } else if (entry instanceof LogEntry.Missed missed) {
        router.copyOnceMore(missed);
      } else if (entry instanceof LogEntry.Renamed renamed) {
        router.rename(renamed);
      } else if (entry instanceof LogEntry.Boundary boundary) {
        ingestion.pass(boundary.position());
        tables.moveTo(boundary.bookmark());
        more = reached >= goal || boundary.position().major() < goal;
        reached = boundary.position().major();
      } else {
        more = false;
      }
      if (ingestion.isCommitDue()) {
        tables.checkpoint();
      }
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }

  private void settle() throws SQLException {
    if (router.takeReadAhead()) {
      horizon = database.end();
    } else {
      tables.all().forEach(CapturedTable::settle);
    }
  }

  private boolean isCaughtUp() throws SQLException {
    if (reached < goal || backfill.isPending()) {
      return false;
    }
    tables.review();
    return !backfill.isPending();
  }
}
