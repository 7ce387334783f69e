package dev.sluice.doris.internal.client;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Retry;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * Runs SQL over a frontend's MySQL port where that can be reached, and otherwise over HTTP. Rows
 * come by lower-case column name, with NULL left out. Thread-safe.
 */
public final class SqlClient {
  private static final Duration UNTIL_NEXT_GUESS = Duration.ofMinutes(10);

  /** When a frontend's MySQL port last failed an account. All of a run's tables share it. */
  private static final Map<List<Object>, Long> FAILED_GUESSES = new ConcurrentHashMap<>();

  private final Frontends frontends;
  private final Connecting connecting;
  private final QueryPorts ports;
  private volatile boolean reached;

  /** What must hold for a statement to run. It is checked again after each wait for a job. */
  public interface Precondition {
    Precondition NONE = () -> {};

    void check() throws IOException;
  }

  SqlClient(Frontends frontends) {
    this.frontends = frontends;
    this.connecting = frontends.connecting();
    this.ports = new QueryPorts(frontends);
  }

  /** Runs a statement that may be repeated. */
  public List<Map<String, String>> query(String statement) throws IOException, SqlRefused {
    return run(List.of(statement), true, Precondition.NONE);
  }

  /** The same, once the frontend has caught up with the master. A follower may be behind it. */
  public List<Map<String, String>> queryLatest(String statement) throws IOException, SqlRefused {
    return run(List.of("SYNC", statement), true, Precondition.NONE);
  }

  /** Runs a statement at most once. If its reply is lost, the failure says so. */
  public void execute(String statement, Precondition precondition) throws IOException, SqlRefused {
    run(List.of(statement), false, precondition);
  }

  /** Doris alters no table while a job of anyone's is running on it, so that is waited for. */
  private List<Map<String, String>> run(
      List<String> statements, boolean repeatable, Precondition precondition)
      throws IOException, SqlRefused {
    long deadline = System.nanoTime() + connecting.requestTimeout().toNanos();
    try {
      return new Retry(
              Integer.MAX_VALUE,
              e ->
                  e instanceof SqlRefused refused
                      && refused.isBusy()
                      && System.nanoTime() - deadline <= 0,
              connecting::pauseBetweenLooks)
          .run(
              () -> {
                precondition.check();
                return frontends.onAny(repeatable, frontend -> runOn(frontend, statements));
              });
    } catch (SqlRefused e) {
      if (!e.isBusy()) {
        throw e;
      }
      throw new SluiceException(
          ErrorCode.TARGET_FAILED,
          "Doris is running a job on the table, and alters nothing until it ends: %s. SHOW ALTER TABLE COLUMN and SHOW ALTER TABLE ROLLUP list the jobs. Running again is safe."
              .formatted(e.getMessage()),
          e);
    }
  }

  private List<Map<String, String>> runOn(URI frontend, List<String> statements)
      throws IOException, SqlRefused {
    HttpRoute http = new HttpRoute(frontends);
    Optional<URI> port = ports.of(frontend);
    if (port.isEmpty()) {
      return http.run(frontend, statements);
    }
    // Once the port has worked, its failure must not pass for an account that may run no SQL.
    boolean guess = connecting.queryPort().isEmpty() && !reached;
    List<Object> key = List.of(frontend, port.get(), connecting.credentials().user());
    Long failed = FAILED_GUESSES.get(key);
    if (guess && failed != null && System.nanoTime() - failed < UNTIL_NEXT_GUESS.toNanos()) {
      return http.run(frontend, statements);
    }
    try {
      List<Map<String, String>> rows =
          new MySqlRoute(frontends.address(), connecting).run(port.get(), guess, statements);
      reached = true;
      return rows;
    } catch (NoReply e) {
      if (!guess || e.connected) {
        throw new Frontends.Unanswered(
            new SluiceException(
                ErrorCode.NETWORK_ERROR,
                "Cannot run SQL on the frontend %s: %s. Check its MySQL port, usually 9030, which --query-port names; --query-port 0 sends SQL over HTTP. Running again is safe."
                    .formatted(e.server, e.getMessage())),
            e.connected);
      }
      FAILED_GUESSES.put(key, System.nanoTime());
      LoggerFactory.getLogger(SqlClient.class)
          .info("SQL goes over HTTP, since {} failed: {}", e.server, e.getMessage());
      return http.run(frontend, statements);
    }
  }

  static SluiceException tooLong(DorisAddress address) {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED,
        "Doris's reply for "
            + address
            + " is over 16 MiB. Leave the longest column out with --exclude.");
  }
}
