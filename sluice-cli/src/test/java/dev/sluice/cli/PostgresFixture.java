package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cells.ValueText;
import dev.sluice.lake.Lake;
import dev.sluice.testkit.lake.TableRows;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.PostgresServer;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** A new database and a new lake, and the command that joins them. */
final class PostgresFixture implements AutoCloseable {
  private static final AtomicInteger COUNT = new AtomicInteger();

  final String database;
  final Map<String, String> environment =
      new HashMap<>(Map.of("PGUSER", PostgresServer.USER, "PGPASSWORD", PostgresServer.PASSWORD));
  String query = "";

  /** The hosts of the source's address, if they are not just the server's. */
  String hosts;

  private PostgresServer server;
  private final Path folder;
  private Connection connection;
  private final Lake lake;

  PostgresFixture(Path folder) throws Exception {
    this(PostgresServer.shared(), folder, "shop" + COUNT.incrementAndGet());
  }

  PostgresFixture(PostgresServer server, Path folder, String database) throws Exception {
    this.server = server;
    this.folder = folder;
    this.database = database;
    try (Connection first = server.connect("postgres")) {
      execute(first, "CREATE DATABASE " + quoted(database));
    }
    connection = connect();
    lake = Lake.local(folder.resolve("lake"));
  }

  private String encoded() {
    return URLEncoder.encode(database, UTF_8).replace("+", "%20");
  }

  Connection connect() throws SQLException {
    return server.connect(encoded());
  }

  void reconnect() throws SQLException {
    connection.close();
    connection = connect();
  }

  /** From now on the test's own SQL goes to another server. */
  void moveTo(PostgresServer next) throws SQLException {
    server = next;
    reconnect();
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  /** Each argument is a transaction. */
  void sql(String... statements) throws SQLException {
    for (String each : statements) {
      execute(connection, each);
    }
  }

  List<String> texts(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        values.add(rows.getString(1));
      }
    }
    return values;
  }

  boolean holds(String condition) throws SQLException {
    return texts("SELECT " + condition).equals(List.of("t"));
  }

  List<String> slots() throws SQLException {
    return texts("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()");
  }

  List<String> published() throws SQLException {
    return texts("SELECT tablename FROM pg_publication_tables");
  }

  private IngestRuns runs() {
    String uri =
        "postgres://%s/%s%s"
            .formatted(hosts != null ? hosts : "127.0.0.1:" + server.port, encoded(), query);
    return new IngestRuns(folder, uri, environment);
  }

  Run ingest(String... more) {
    return runs().run(more);
  }

  Child start(String... more) throws IOException {
    return runs().start(more);
  }

  Run verify(String table) {
    return runs().verify(database, table);
  }

  /** Runs pg_dump with these options, which have spaces between them. */
  Path dump(String options) throws Exception {
    Path file = folder.resolve("dump.sql");
    List<String> command =
        new ArrayList<>(
            List.of(
                server.program("pg_dump").toString(),
                "--host=127.0.0.1",
                "--port=" + server.port,
                "--file=" + file));
    command.addAll(List.of(options.split(" ")));
    command.add(database);
    try (Child child = Child.start(folder, environment, command)) {
      assertThat(child.finish()).as(child.output()).isZero();
    }
    return file;
  }

  Run load(Path input, String... options) {
    List<String> arguments =
        new ArrayList<>(
            List.of("load", input.toString(), "--warehouse", folder.resolve("lake").toString()));
    arguments.addAll(List.of(options));
    return Run.of(Map.of(), "", false, arguments.toArray(String[]::new));
  }

  String uri() {
    return runs().uri();
  }

  Optional<Table> find(String table) {
    return lake.find(TableIdentifier.of(database, table));
  }

  Table table(String table) {
    return find(table).orElseThrow();
  }

  Lake lake() {
    return lake;
  }

  /** One column of the lake's table, or nothing if there is no such table yet. */
  List<Object> column(String table, String column) {
    return find(table).map(TableRows::current).orElse(List.of()).stream()
        .map(row -> row.getField(column))
        .toList();
  }

  void assertSame(String... tables) throws SQLException {
    for (String table : tables) {
      assertSame(quoted(table), table(table));
      verify(table).succeeded();
    }
  }

  /** The driver's own getters read the database, and Iceberg's reader the lake. */
  void assertSame(String from, Table table) throws SQLException {
    List<String> expected = new ArrayList<>();
    List<Types.NestedField> columns = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT * FROM " + from)) {
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
        String name = rows.getMetaData().getColumnName(i);
        columns.add(table.schema().asStruct().field(name));
        assertThat(columns.get(i - 1)).as("%s of %s", name, from).isNotNull();
      }
      while (rows.next()) {
        List<Object> row = new ArrayList<>();
        for (Types.NestedField column : columns) {
          row.add(value(rows, row.size() + 1, column.type()));
        }
        expected.add(shown(row));
      }
    }
    RowCounts.assertSame(
        from,
        expected,
        TableRows.current(table).stream()
            .map(row -> shown(columns.stream().map(column -> row.getField(column.name())).toList()))
            .toList());
  }

  private static Object value(ResultSet row, int column, Type type) throws SQLException {
    if (row.getString(column) == null) {
      return null;
    }
    return switch (type.typeId()) {
      case STRING -> row.getString(column);
      case DATE -> row.getObject(column, LocalDate.class);
      case TIME -> row.getObject(column, LocalTime.class);
      case TIMESTAMP ->
          type.equals(Types.TimestampType.withZone())
              ? row.getObject(column, OffsetDateTime.class)
              : row.getObject(column, LocalDateTime.class);
      case LIST -> elements(row.getArray(column), type.asListType().elementType());
      default -> row.getObject(column);
    };
  }

  private static List<Object> elements(Array array, Type type) throws SQLException {
    List<Object> values = new ArrayList<>();
    try (ResultSet elements = array.getResultSet()) {
      while (elements.next()) {
        values.add(value(elements, 2, type));
      }
    }
    return values;
  }

  private static String shown(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(PostgresFixture::shown).toList().toString();
    }
    return value == null ? "NULL" : "<" + ValueText.of(value) + ">";
  }

  static String quoted(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  @Override
  public void close() throws SQLException {
    try (lake;
        Connection last = connect()) {
      connection.close();
      execute(
          last,
          "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database ="
              + " current_database() AND NOT active");
    }
  }
}
