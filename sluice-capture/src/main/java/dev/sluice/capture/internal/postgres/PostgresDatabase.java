package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.sluice.Progress;
import dev.sluice.cdc.Capture;
import dev.sluice.cdc.Database;
import dev.sluice.cdc.Database.Found;
import dev.sluice.cdc.Log;
import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cdc.Reading;
import dev.sluice.ingest.Ingestion;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run's use of a PostgreSQL server. */
public final class PostgresDatabase implements Database<PostgresTable>, AutoCloseable {
  private static final long HEARTBEAT_NANOS = Duration.ofSeconds(2).toNanos();
  private static final long REPORT_NANOS = Duration.ofMinutes(5).toNanos();

  private final Address address;
  private final Ingestion ingestion;
  private final Progress progress;
  private final Session session;
  private final Visibility visibility;
  private final Map<Long, String> ids = new HashMap<>();

  /** The furthest place that the lake is known to hold. */
  private final AtomicLong held = new AtomicLong();

  private @Nullable Opened opened;
  private @Nullable PostgresLog log;
  private @Nullable TransactionSnapshot lastMoment;
  private long nextHeartbeat = System.nanoTime();
  private long nextReport = System.nanoTime();

  private record Opened(
      Bookmark start,
      Slot slot,
      Publication publication,
      ChosenTables chosen,
      TableQueries queries) {}

  public PostgresDatabase(Address address, Ingestion ingestion) throws SQLException {
    this.address = address;
    this.ingestion = ingestion;
    this.progress = ingestion.progress();
    this.session = new Session(address);
    this.visibility = new Visibility(session, progress);
  }

  private Opened opened() {
    return requireNonNull(opened);
  }

  @Override
  public Class<PostgresTable> definitionType() {
    return PostgresTable.class;
  }

  @Override
  public String open(@Nullable String saved, Consumer<String> keep)
      throws SQLException, InterruptedException {
    Preflight.check(address, session);
    Bookmark bookmark = saved == null ? Bookmark.first(address.database()) : Bookmark.read(saved);
    Slot slot = new Slot(session, bookmark.slot());
    Publication publication = new Publication(session, bookmark.slot());
    Catalog catalog = new Catalog(address.database(), ingestion.options(), bookmark.slot());
    ChosenTables chosen = new ChosenTables(session, catalog, publication, ingestion);
    slot.awaitRelease(progress);
    if (bookmark.lsn() == 0) {
      // The name is stored first, so that no kill leaves a slot that nobody knows of. The slot is
      // made last, so that no refusal leaves it holding the log.
      keep.accept(bookmark.json());
      slot.checkRoom();
      Capture.checkFirstRun(ingestion, chosen.preview());
      chosen.publish();
      visibility.awaitRunningTransactions();
      bookmark = bookmark.through(publication.oid()).at(slot.create());
      keep.accept(bookmark.json());
    }
    held.set(bookmark.lsn());
    opened =
        new Opened(
            bookmark, slot, publication, chosen, new TableQueries(address, catalog, visibility));
    checkLog();
    return bookmark.json();
  }

  private void checkLog() throws SQLException {
    opened().slot().check(held::get);
    if (opened().publication().oid() != opened().start().publication()) {
      throw opened().slot().lost("has lost its publication");
    }
  }

  @Override
  public List<PostgresTable> tables() throws SQLException {
    checkLog();
    List<PostgresTable> tables = opened().chosen().publish();
    visibility.review(tables);
    ids.clear();
    tables.forEach(table -> ids.put(table.oid(), table.id()));
    long now = System.nanoTime();
    if (now - nextReport >= 0) {
      nextReport = now + REPORT_NANOS;
      opened().slot().report(progress);
    }
    if (log != null && now - nextHeartbeat >= 0) {
      nextHeartbeat = now + HEARTBEAT_NANOS;
      end();
    }
    return tables;
  }

  @Override
  public Log follow(String bookmark) throws SQLException {
    checkLog();
    Preflight.checkNotAwaited(address, session);
    log = new PostgresLog(address, Bookmark.read(bookmark), new Listener());
    return log;
  }

  /** Commits a transaction that changes no table. The log gives no position except at a commit. */
  @Override
  public long end() throws SQLException {
    // The setting can change at any time, and this commit would then wait for Sluice itself.
    Preflight.checkNotAwaited(address, session);
    return session.number("SELECT pg_logical_emit_message(true, 'sluice', '') - '0/0'");
  }

  @Override
  public @Nullable Reading read(PostgresTable table, List<String> after, int limit)
      throws SQLException {
    Reading reading = opened().queries().read(table, after, limit);
    if (reading != null) {
      // This flushes any asynchronous commit that the reading shows, so no crash can undo it.
      end();
    }
    return reading;
  }

  @Override
  public boolean shows(String snapshot, Change change) {
    if (lastMoment == null || !lastMoment.text().equals(snapshot)) {
      lastMoment = TransactionSnapshot.parse(snapshot);
    }
    return lastMoment.shows(change.transaction());
  }

  @Override
  public boolean explains(PostgresTable table, Change change) {
    return !SilentChanges.showIn(table, change, requireNonNull(log).lastPartition());
  }

  @Override
  public @Nullable Found find(
      PostgresTable table, List<String> key, Change change, List<@Nullable Object> row)
      throws SQLException {
    return opened().queries().find(session, table, key, change, row);
  }

  @Override
  public void close() throws SQLException {
    try (session;
        TableQueries queries = opened == null ? null : opened.queries()) {
      if (opened != null && !session.isClosed()) {
        session.execute("ROLLBACK");
        opened.slot().report(progress);
      }
    }
  }

  private final class Listener implements PostgresLog.Listener {
    @Override
    public void started() {
      try {
        // Only now is the slot safe from others, and the connector would remake one that was gone.
        checkLog();
      } catch (SQLException e) {
        throw address.explain(e);
      }
    }

    @Override
    public String tableOf(long oid, long transaction) {
      visibility.given(transaction);
      return ids.getOrDefault(oid, "");
    }

    @Override
    public void confirming(long lsn) {
      held.accumulateAndGet(lsn, Math::max);
    }

    @Override
    public void stopping() {
      try {
        opened().slot().awaitConfirmed(held.get());
      } catch (SQLException e) {
        throw address.explain(e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
