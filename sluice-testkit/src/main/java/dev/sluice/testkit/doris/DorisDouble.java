package dev.sluice.testkit.doris;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A Doris cluster in memory, behind real sockets on loopback: frontends and one backend. It loses
 * data silently where Doris does, and refuses what it does not model. Safe for concurrent use.
 */
public final class DorisDouble implements AutoCloseable {
  private final Settings settings = new Settings();
  private final Cluster cluster = new Cluster(settings);
  private final Script script = new Script();
  private final RequestLog log = new RequestLog();
  private final Network network;

  private DorisDouble(Account account, @Nullable SSLContext tls) {
    network = new Network(cluster, script, log, account, tls);
  }

  /** Starts a frontend and a backend that know one user. */
  public static DorisDouble start(String user, String password) {
    return new DorisDouble(new Account(user, password), null);
  }

  /** Starts a frontend and a backend that speak only TLS. */
  public static DorisDouble start(String user, String password, SSLContext tls) {
    return new DorisDouble(new Account(user, password), tls);
  }

  public Settings settings() {
    return settings;
  }

  /** The first frontend, such as {@code http://127.0.0.1:40123}. */
  public URI frontend() {
    return network.firstFrontend();
  }

  public URI backend() {
    return network.backend();
  }

  /** The first frontend's MySQL port. */
  public int queryPort() {
    return network.queryPort(0).address().getPort();
  }

  /** Refuses connections to the first frontend's MySQL port, until that frontend is restarted. */
  public void stopQueryPort() {
    network.queryPort(0).stop();
  }

  /** Starts another frontend. The oldest one that is running is the master. */
  public URI addFollower() {
    return network.addFrontend(Listener.FOLLOWER);
  }

  /** Cuts a frontend's connections and refuses new ones. */
  public void stopFrontend(URI address) {
    network.portsOf(address).forEach(Port::stop);
  }

  /** Brings a stopped frontend back on the same port. */
  public void restartFrontend(URI address) {
    network.portsOf(address).forEach(Port::restart);
  }

  /** Queues one route for each of the next redirects to a backend. */
  public void redirectNext(BackendRoute... routes) {
    script.routes.addAll(List.of(routes));
  }

  /**
   * Runs a statement with full rights and returns its rows by column name, as the endpoint would
   * render them.
   *
   * @throws DorisException if the statement is refused
   */
  public List<Map<String, Object>> sql(String statement) {
    return Statements.run(cluster, statement, "", SqlAccess.FULL, Listener.FRONTEND).named();
  }

  /** The visible rows, in the order they first arrived. NULL is a null value. */
  public List<Map<String, Object>> rows(String database, String table) {
    synchronized (cluster) {
      return Queries.contents(cluster.table(database, table)).named();
    }
  }

  public boolean hasTable(String database, String table) {
    synchronized (cluster) {
      return cluster.hasDatabase(database) && cluster.database(database).tables.containsKey(table);
    }
  }

  /** The names of a database's tables, sorted. */
  public List<String> tables(String database) {
    synchronized (cluster) {
      return List.copyOf(cluster.database(database).tables.keySet());
    }
  }

  /** What {@code get_load_state} would say. Does not count as a poll. */
  public String labelState(String database, String label) {
    synchronized (cluster) {
      return cluster.database(database).transactions.stateOf(label);
    }
  }

  /** Queues one fault for each of the next authenticated loads on the backend. */
  public void inject(Fault... faults) {
    script.faults.addAll(List.of(faults));
  }

  /** Chooses the fault of each load that finds the queue empty. Called one load at a time. */
  public void chooseFaults(Function<LoadAttempt, Fault> chooser) {
    script.chooser = chooser;
  }

  /** Runs the next statement that matches, then closes its connection without a reply. */
  public void dropSqlReply(Predicate<String> statement) {
    script.droppedReplies.add(statement);
  }

  /** Turns away the next statement over HTTP that matches, as when both SQL workers are busy. */
  public void rejectSql(Predicate<String> statement) {
    script.rejectedStatements.add(statement);
  }

  /** Makes the next background schema change end as CANCELLED with this message. */
  public void cancelNextSchemaChange(String message) {
    synchronized (cluster) {
      cluster.cancellations.add(message);
    }
  }

  /**
   * Sets the hook that runs before each request is handled. Hooks hold no lock and may call the
   * double. One that throws a runtime exception cuts the connection at that point.
   */
  public void beforeRequest(Consumer<Request> hook) {
    script.beforeRequest = hook;
  }

  /** Sets the hook that runs after each request's effect and before its reply. */
  public void beforeReply(Consumer<Request> hook) {
    script.beforeReply = hook;
  }

  /**
   * Lets everything that was put off happen now: late loads, commits, aborts, schema changes. Also
   * waits, up to half a second, for requests that are still being handled.
   */
  public void settle() {
    settlePending();
    log.handling.await();
    settlePending();
  }

  private void settlePending() {
    synchronized (cluster) {
      cluster.pending.settleAll();
    }
  }

  /** Moves the fake clock, which times transactions out and expires labels. */
  public void advanceClock(Duration time) {
    synchronized (cluster) {
      cluster.advanceClock(time);
    }
  }

  /** Finishes transactions of other writers, which count towards {@link Settings#labelLimit}. */
  public void consumeLabels(String database, int count) {
    synchronized (cluster) {
      Transactions transactions = cluster.database(database).transactions;
      for (int i = 0; i < count; i++) {
        transactions.abort(transactions.begin("other_" + UUID.randomUUID(), Duration.ZERO));
      }
    }
  }

  /** Forgets every finished transaction. Open and unpublished ones keep their labels. */
  public void forgetLabels() {
    synchronized (cluster) {
      cluster.forgetLabels();
    }
  }

  /** Forgets one label while older ones stay, as a cluster in separated mode may. */
  public void forgetLabel(String database, String label) {
    synchronized (cluster) {
      cluster.database(database).transactions.forget(label);
    }
  }

  /** Every request so far, in order of arrival. */
  public List<Request> requests() {
    return log.requests();
  }

  /** What clients did that they never should, one sentence each. */
  public List<String> violations() {
    return log.violations();
  }

  /**
   * Whether one non-empty body was committed to this table under two labels. The history follows
   * the table through a replace and ends with a truncate or drop.
   */
  public boolean committedUnderTwoLabels(String database, String table) {
    return labelsByBody(database, table).stream().anyMatch(labels -> Set.copyOf(labels).size() > 1);
  }

  /** Like {@link #committedUnderTwoLabels}, but a label reused after its eviction counts too. */
  public boolean committedTwice(String database, String table) {
    return labelsByBody(database, table).stream().anyMatch(labels -> labels.size() > 1);
  }

  private List<List<String>> labelsByBody(String database, String table) {
    synchronized (cluster) {
      return cluster.table(database, table).storage.labelsByBody();
    }
  }

  @Override
  public void close() {
    network.close();
  }
}
