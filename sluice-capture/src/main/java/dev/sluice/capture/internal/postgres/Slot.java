package dev.sluice.capture.internal.postgres;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.postgresql.replication.LogSequenceNumber;

/** The replication slot, which makes the server keep the log that the lake does not have yet. */
final class Slot {
  /** By default a server takes a minute to notice that a reader has vanished. */
  private static final Duration RELEASE_WAIT = Duration.ofSeconds(90);

  private static final int FAILOVER_SLOTS = 17;

  private final Session session;
  private final String name;
  private final Bookmark bookmark;

  /**
   * As the server shows it.
   *
   * @param reader the process that is using it, or zero
   * @param confirmed zero while it is being made
   * @param end where the server's log ends
   */
  record State(int reader, boolean invalid, long confirmed, long restart, long end) {}

  Slot(Session session, Bookmark bookmark) {
    this.bookmark = bookmark;
    this.session = session;
    this.name = bookmark.slot();
  }

  Optional<State> state() throws SQLException {
    return session
        .list(
            """
            SELECT active_pid, wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL
                OR to_jsonb(s) ->> 'conflicting' = 'true',
              confirmed_flush_lsn - '0/0', restart_lsn - '0/0',
              CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - '0/0'
            FROM pg_replication_slots s WHERE slot_name = ? AND database = current_database()
            """,
            row ->
                new State(
                    row.getInt(1),
                    row.getBoolean(2),
                    row.getLong(3),
                    row.getLong(4),
                    row.getLong(5)),
            name)
        .stream()
        .findFirst();
  }

  /** Waits for the reader of a killed run to be noticed, or for that of a fenced one to stop. */
  void awaitRelease(Progress progress) throws SQLException, InterruptedException {
    Waiting waiting = new Waiting(progress);
    for (int reader = reader(); reader != 0; reader = reader()) {
      if (waiting.lasted(RELEASE_WAIT)) {
        throw new SluiceException(
            ErrorCode.SOURCE_FAILED,
            "The replication slot %s is in use by the server's process %d. Stop whatever else is reading it, and run again."
                .formatted(name, reader));
      }
      waiting.explain("another reader to let go of the slot " + name);
      Thread.sleep(100);
    }
  }

  private int reader() throws SQLException {
    return state().map(State::reader).orElse(0);
  }

  /** Returns where its log begins. One that an earlier run made, and never used, will do. */
  long create(Progress progress) throws SQLException {
    if (state().isEmpty()) {
      if (session.isOnStandby()) {
        progress.note(
            "A slot on a standby waits for the primary. If that is idle, run SELECT"
                + " pg_log_standby_snapshot() there.");
      }
      // It waits for running transactions as for locks, and holds up nobody meanwhile.
      session.execute(
          "SELECT set_config('lock_timeout', '0', true); SELECT pg_create_logical_replication_slot(%s, 'pgoutput'%s)"
              .formatted(Session.literal(name), canFailOver() ? ", failover => true" : ""));
    }
    return existing().confirmed();
  }

  /** Why a slot that exists already cannot be read, and the cure. */
  Optional<String> obstacle() throws SQLException {
    return session
        .list(
            """
            SELECT CASE WHEN database IS DISTINCT FROM current_database() THEN 'is not one of this database'
              WHEN plugin <> 'pgoutput' THEN 'has another plugin than pgoutput'
              WHEN two_phase THEN 'has two_phase set, so it gives transactions before they commit'
              WHEN wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL
                OR to_jsonb(s) ->> 'conflicting' = 'true' THEN 'was invalidated' ELSE '' END
            FROM pg_replication_slots s WHERE slot_name = ?
            """,
            row -> row.getString(1),
            name)
        .stream()
        .filter(problem -> !problem.isEmpty())
        .map(
            problem ->
                "The replication slot %s %s. Drop it, or name another with --slot."
                    .formatted(name, problem))
        .findFirst();
  }

  private boolean canFailOver() throws SQLException {
    return session.majorVersion() >= FAILOVER_SLOTS && !session.isOnStandby();
  }

  /** Has standbys keep a copy of a slot that Sluice made before that was possible. */
  void allowFailover(Address address) throws SQLException {
    if (bookmark.ownsSlot()
        && canFailOver()
        && session.holds(
            "SELECT NOT failover FROM pg_replication_slots WHERE slot_name = ?", name)) {
      try (Connection connection = address.connectForReplication();
          Statement statement = connection.createStatement()) {
        statement.execute("ALTER_REPLICATION_SLOT %s (FAILOVER true)".formatted(name));
      }
    }
  }

  void drop() throws SQLException {
    if (state().isPresent()) {
      session.execute("SELECT pg_drop_replication_slot(%s)".formatted(Session.literal(name)));
    }
  }

  /** A place after every commit so far, which no crash of the server can undo. */
  long durableEnd() throws SQLException {
    return session.isOnStandby() ? existing().end() : PostgresDatabase.commitMessage(session);
  }

  State existing() throws SQLException {
    Optional<State> state = state();
    if (state.isEmpty()) {
      throw lost("is gone, as after a restore, or a failover to a standby that did not have it");
    }
    return state.get();
  }

  /**
   * Refuses unless the slot can give every change after a place.
   *
   * @param held asked after the slot is read, since both may be moving
   */
  void check(LongSupplier held) throws SQLException {
    State state = existing();
    long lsn = held.getAsLong();
    if (state.invalid()) {
      throw lost("was invalidated, as when it holds back more than max_slot_wal_keep_size");
    } else if (state.confirmed() > lsn) {
      throw lost(
          "has been moved to %s, past the lake's checkpoint at %s"
              .formatted(shown(state.confirmed()), shown(lsn)));
    } else if (state.end() < lsn && existing().end() < lsn) {
      throw lost(
          "is in a log that ends before the lake's checkpoint at %s, as after a restore"
              .formatted(shown(lsn)));
    }
  }

  SluiceException lost(String problem) {
    return new SluiceException(
        ErrorCode.POSITION_LOST,
        "The replication slot %s %s, so changes may be missing. Run once with --resnapshot all, which compares every table with the lake and writes the rows that differ."
            .formatted(name, problem));
  }

  static String shown(long lsn) {
    return LogSequenceNumber.valueOf(lsn).asString();
  }

  void report(Progress progress) throws SQLException {
    State state = state().orElse(null);
    if (state == null || state.invalid()) {
      return;
    }
    String limit = session.text("SHOW max_slot_wal_keep_size");
    progress.note(
        "The slot %s holds back %s of WAL on the server, and more while Sluice is not running, %s"
            .formatted(
                name,
                new ByteSize(Math.max(0, state.end() - state.restart())),
                limit.equals("-1")
                    ? "until the disk is full. To set a limit, run ALTER SYSTEM SET"
                        + " max_slot_wal_keep_size = '50GB', with a size that the disk can spare,"
                        + " and reload the server."
                    : "up to %s.".formatted(limit)));
  }

  /** A confirmation has no reply, and is lost if the connection closes before it is read. */
  void awaitConfirmed(long lsn) throws SQLException, InterruptedException {
    for (int i = 0;
        i < 200
            && state().filter(state -> state.reader() != 0 && state.confirmed() < lsn).isPresent();
        i++) {
      Thread.sleep(10);
    }
  }
}
