package dev.sluice.capture.internal.postgres;

import dev.sluice.Progress;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a moment fits the log. A commit is in the log a little before queries see it, or
 * long before with a synchronous standby. And a transaction that began before a table was published
 * may have changed it with no event.
 */
final class Visibility {
  private final Session session;
  private final Progress progress;

  /** Transactions that the log has given, and that were not yet seen to be visible. */
  private final Set<Long> given = new HashSet<>();

  /** By {@link PostgresTable#publishedAs}, a transaction that began after that was first seen. */
  private Map<String, Long> horizons = Map.of();

  private @Nullable Waiting waiting;
  private long lastGiven;

  Visibility(Session session, Progress progress) {
    this.session = session;
    this.progress = progress;
  }

  /** A standby shows a commit before it sends it. */
  void given(long transaction) {
    if (transaction != lastGiven && !session.isOnStandby()) {
      given.add(transaction);
      lastGiven = transaction;
    }
  }

  /** Takes each review's tables. The first also covers whatever the log gave to an earlier run. */
  void review(List<PostgresTable> tables) throws SQLException {
    List<String> published =
        tables.stream()
            .map(PostgresTable::publishedAs)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    long next = horizons.keySet().containsAll(published) ? 0 : newTransaction();
    Map<String, Long> known = horizons;
    horizons =
        published.stream()
            .collect(Collectors.toMap(each -> each, each -> known.getOrDefault(each, next)));
    showsAllGiven(TransactionSnapshot.now(session));
  }

  private long newTransaction() throws SQLException {
    return session.number(
        session.isOnStandby()
            // It starts none. Ages count from the number that it expects next.
            ? "SELECT x::text::int8 + age(xid(x)) - 1 FROM pg_snapshot_xmax(pg_current_snapshot())"
                + " x"
            : "SELECT pg_current_xact_id()");
  }

  boolean showsAllGiven(TransactionSnapshot snapshot) {
    given.removeIf(snapshot::shows);
    return given.isEmpty();
  }

  /**
   * Whether the log has every change to the table that a moment taken from now on does not show.
   */
  boolean isCovered(PostgresTable table) throws SQLException {
    Long horizon = horizons.get(table.publishedAs());
    return horizon != null && hasPassed(horizon);
  }

  /** Waits, in a way that can be interrupted, for what making a slot would wait for. */
  void awaitRunningTransactions() throws SQLException, InterruptedException {
    long horizon = newTransaction();
    while (!hasPassed(horizon)) {
      Thread.sleep(50);
    }
  }

  private boolean hasPassed(long horizon) throws SQLException {
    long oldest = TransactionSnapshot.now(session).oldest();
    if (oldest > horizon) {
      waiting = null;
      return true;
    }
    waiting = waiting != null ? waiting : new Waiting(progress);
    waiting.explain(
        "transaction %d to end before copying. It is the backend_xid in pg_stat_activity, or is prepared"
            .formatted(oldest & 0xffff_ffffL));
    return false;
  }
}
