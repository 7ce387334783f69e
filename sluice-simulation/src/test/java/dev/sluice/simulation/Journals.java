package dev.sluice.simulation;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.sqlite.JDBC;

/**
 * SQLite reaches the disk past Java, so its faults enter through JDBC: while this is open, each
 * write to a database in the folder meets the machine's traps. SQLite is trusted to keep what it
 * was asked to sync. A power cut empties any other database.
 */
final class Journals implements AutoCloseable {
  private static final Map<String, Journals> BY_ADDRESS = new ConcurrentHashMap<>();

  static {
    try {
      Driver sqlite = DriverManager.getDriver(JDBC.PREFIX);
      DriverManager.registerDriver(
          Proxies.of(
              Driver.class,
              (proxy, method, arguments) -> {
                for (Map.Entry<String, Journals> each : BY_ADDRESS.entrySet()) {
                  if (method.getName().equals("connect")
                      && ((String) arguments[0]).startsWith(each.getKey())) {
                    return each.getValue()
                        .connect((String) arguments[0], (Properties) arguments[1]);
                  }
                }
                return Proxies.call(sqlite, method, arguments);
              }));
      DriverManager.deregisterDriver(sqlite);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private final String address;
  private final Machine machine;
  private final Set<Path> unsynced = ConcurrentHashMap.newKeySet();

  Journals(Path folder, Machine machine) {
    this.address = JDBC.PREFIX + folder.toUri();
    this.machine = machine;
    BY_ADDRESS.put(address, this);
  }

  private Connection connect(String url, Properties asked) throws SQLException {
    Path file = Path.of(URI.create(url.substring(JDBC.PREFIX.length())));
    if (!"FULL".equals(asked.getProperty("synchronous"))) {
      unsynced.add(file);
    }
    Properties settings = (Properties) asked.clone();
    settings.setProperty("synchronous", "OFF"); // The real machine stays up.
    Connection real = JDBC.createConnection(url, settings);
    return Proxies.of(
        Connection.class,
        (proxy, method, arguments) ->
            method.getName().equals("prepareStatement")
                ? prepare(real, (String) arguments[0])
                : Proxies.call(real, method, arguments));
  }

  private PreparedStatement prepare(Connection connection, String sql) throws SQLException {
    PreparedStatement real = connection.prepareStatement(sql);
    String name = sql.replaceAll("\\s+", " ").substring(0, Math.min(sql.length() / 2 + 6, 32));
    return Proxies.of(
        PreparedStatement.class,
        (proxy, method, arguments) -> {
          if (method.getName().equals("executeUpdate")) {
            try {
              machine.fill(Site.JOURNAL, name);
            } catch (IOException e) {
              rollBack(connection);
              throw new SQLException(e.getMessage());
            }
          }
          return Proxies.call(real, method, arguments);
        });
  }

  /** As SQLite does by itself after an error of the disk. */
  private static void rollBack(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("SAVEPOINT in_case_there_is_no_transaction");
      statement.execute("ROLLBACK");
    }
  }

  void cutPower() throws IOException {
    for (Path file : unsynced) {
      if (Files.exists(file)) {
        Files.write(file, new byte[0]);
      }
    }
    unsynced.clear();
  }

  @Override
  public void close() {
    BY_ADDRESS.remove(address);
  }
}
