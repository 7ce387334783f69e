package dev.sluice.doris.internal.client;

import dev.sluice.connector.Errors;
import java.io.IOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/** SQL over a frontend's MySQL port, on a connection of its own for each call. */
record MySqlRoute(DorisAddress address, Connecting connecting) {
  /** A firewall may drop what is sent to a port that nobody has named. */
  private static final Duration TO_REACH_A_GUESS = Duration.ofSeconds(2);

  private static final Set<Integer> PRIVILEGE_DENIED = Set.of(1044, 1142, 1143, 1227);

  /**
   * Runs the statements in turn, and returns the rows of the last.
   *
   * @param guess whether the port could be closed, or another server's
   */
  List<Map<String, String>> run(URI server, boolean guess, List<String> statements)
      throws NoReply, SqlRefused {
    TimedSocket line = new TimedSocket(server, connecting);
    try (line) {
      // Before the driver is loaded, which a port that cannot be reached is not worth.
      line.connect(guess ? TO_REACH_A_GUESS : Duration.ZERO);
      try (Connection connection = logIn(server, line)) {
        line.startRequest();
        if (guess && !isDoris(connection, line)) {
          throw new NoReply(server, false, "it does not say that it is Doris");
        }
        List<Map<String, String>> rows = List.of();
        for (String statement : statements) {
          rows = execute(connection, statement, line);
        }
        return rows;
      }
    } catch (NoReply e) {
      throw e;
    } catch (IOException | SQLException e) {
      throw line.noReply(e instanceof SQLException sql ? new IOException(Errors.words(sql)) : e);
    }
  }

  private boolean isDoris(Connection connection, TimedSocket line)
      throws SQLException, IOException {
    try {
      return execute(connection, Identity.QUERY, line)
          .toString()
          .toLowerCase(Locale.ROOT)
          .contains("doris");
    } catch (SqlRefused e) {
      return false;
    }
  }

  private Connection logIn(URI server, TimedSocket line) throws SQLException {
    Properties properties = connecting.credentials().forDriver();
    properties.put("allowLocalInfile", "false");
    properties.put("jdbcCompliantTruncation", "false");
    properties.put("connectTimeout", "0");
    if (connecting.transport() == Connecting.Transport.TLS) {
      // The socket checks the certificate, so the driver need not.
      properties.put("sslMode", "trust");
    }
    return DriverSockets.connect("jdbc:mariadb://" + server.getAuthority() + "/", properties, line);
  }

  private List<Map<String, String>> execute(Connection connection, String text, TimedSocket line)
      throws SQLException, SqlRefused, IOException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(1);
      return statement.execute(text) ? read(statement.getResultSet(), line) : List.of();
    } catch (SQLException e) {
      if (e.getErrorCode() <= 0 || String.valueOf(e.getSQLState()).startsWith("08")) {
        throw e;
      }
      throw new SqlRefused(
          connecting.credentials().scrub(Errors.words(e)),
          PRIVILEGE_DENIED.contains(e.getErrorCode()));
    }
  }

  private List<Map<String, String>> read(ResultSet result, TimedSocket line)
      throws SQLException, IOException {
    ResultSetMetaData columns = result.getMetaData();
    List<String> names = new ArrayList<>();
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      names.add(columns.getColumnLabel(column).toLowerCase(Locale.ROOT));
    }
    List<Map<String, String>> rows = new ArrayList<>();
    long size = 0;
    while (result.next()) {
      Map<String, String> row = new LinkedHashMap<>();
      for (int i = 0; i < names.size(); i++) {
        String value = result.getString(i + 1);
        if (value != null) {
          row.put(names.get(i), value);
          size += value.length();
        }
      }
      rows.add(row);
      if (size >= Http.LONGEST_REPLY) {
        // Or the driver would read the rest.
        line.close();
        throw SqlClient.tooLong(address);
      }
    }
    return rows;
  }
}
