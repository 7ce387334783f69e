package dev.sluice.cli;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Inserts, updates and deletes in a table {@code t (id, n)} and inserts in {@code journal (n)},
 * until it is closed or its server is gone.
 */
final class Writes implements AutoCloseable {
  final AtomicInteger commits = new AtomicInteger();
  private final CompletableFuture<Void> writing;
  private volatile boolean closed;

  /** It inserts the ids from the first on. */
  Writes(Connection connection, int first) {
    writing =
        CompletableFuture.runAsync(() -> write(connection, first), run -> new Thread(run).start());
  }

  private void write(Connection connection, int first) {
    Random random = new Random(first);
    try (connection) {
      connection.setAutoCommit(false);
      for (int id = first; !closed; id++) {
        PostgresFixture.execute(connection, "INSERT INTO t VALUES (%d, 0)".formatted(id));
        PostgresFixture.execute(
            connection, "UPDATE t SET n = n + 1 WHERE id = " + random.nextInt(100));
        PostgresFixture.execute(connection, "DELETE FROM t WHERE id = " + (id - random.nextInt(9)));
        PostgresFixture.execute(connection, "INSERT INTO journal VALUES (%d)".formatted(id % 3));
        connection.commit();
        commits.incrementAndGet();
        Thread.sleep(5);
      }
    } catch (SQLException e) {
      if (!String.valueOf(e.getSQLState()).matches("08...|57P..")) {
        throw new AssertionError(e);
      }
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    writing.join();
  }
}
