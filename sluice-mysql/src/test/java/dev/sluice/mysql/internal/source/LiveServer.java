package dev.sluice.mysql.internal.source;

import dev.sluice.testkit.process.MySqlServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The real server from which a {@link Recording} is made. */
final class LiveServer {
  private static final int MAGIC_BYTES = 4;
  private static final int HEADER_BYTES = 19;

  /** Events that describe the log's file, or repeat a statement beside its rows. */
  private static final Set<Integer> LEFT_OUT = Set.of(15, 35, 160, 161, 163);

  private static LiveServer shared;

  final Session session;
  private final MySqlServer server =
      new MySqlServer(true, "--log-bin=log", "--binlog-format=ROW", "--binlog-checksum=NONE");

  private LiveServer() throws Exception {
    Runtime.getRuntime().addShutdownHook(new Thread(server::close));
    reset(List.of());
    session =
        new Session(
            new MySqlAddress(
                    server.address() + "/shop",
                    Map.of("MYSQL_USER", MySqlServer.USER, "MYSQL_PASSWORD", MySqlServer.PASSWORD))
                .login);
  }

  static synchronized LiveServer shared() throws Exception {
    if (shared == null) {
      shared = new LiveServer();
    }
    return shared;
  }

  void reset(List<String> schema) throws SQLException {
    server.sql(
        "DROP DATABASE IF EXISTS other", "DROP DATABASE IF EXISTS shop", "CREATE DATABASE shop");
    run(schema.toArray(String[]::new));
  }

  private void run(String... statements) throws SQLException {
    try (Connection connection = server.connect("shop")) {
      MySqlServer.execute(connection, statements);
    }
  }

  /** Of the hundreds of variables, it gives those that decoding depends on. */
  List<List<String>> rows(String sql, String... parameters) throws SQLException {
    return session.rows(sql, parameters).stream()
        .filter(
            row ->
                !sql.equals("SHOW GLOBAL VARIABLES")
                    || row.text(0).matches("lower_case_table_names|innodb_native_foreign_keys"))
        .map(Queries.Row::values)
        .toList();
  }

  /** Gives each event's type, and its body in hexadecimal, straight from the server's file. */
  List<List<String>> log(String... statements) throws SQLException, IOException {
    server.sql("FLUSH BINARY LOGS");
    run(statements);
    List<Queries.Row> files = session.rows("SHOW BINARY LOGS");
    byte[] log =
        Files.readAllBytes(
            server.folder.resolve("data").resolve(files.get(files.size() - 1).text(0)));
    List<List<String>> events = new ArrayList<>();
    for (int at = MAGIC_BYTES; at < log.length; ) {
      int type = log[at + 4] & 0xFF;
      int end = at + ByteBuffer.wrap(log).order(ByteOrder.LITTLE_ENDIAN).getInt(at + 9);
      if (!LEFT_OUT.contains(type)) {
        events.add(
            List.of(Integer.toString(type), HexFormat.of().formatHex(log, at + HEADER_BYTES, end)));
      }
      at = end;
    }
    return events;
  }
}
