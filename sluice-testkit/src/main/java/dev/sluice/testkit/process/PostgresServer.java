package dev.sluice.testkit.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real PostgreSQL on loopback, in a temporary folder. */
public final class PostgresServer implements AutoCloseable {
  public static final String USER = "admin";
  public static final String PASSWORD = "s3cr ${et}&=%'\\x";

  private static @Nullable PostgresServer shared;

  public final int port = Servers.freePort();
  public final Path folder;
  private final Path initdb;
  private @Nullable Child process;

  private PostgresServer(Path initdb) throws IOException {
    this.initdb = initdb.toRealPath();
    folder = Scratch.newFolder("sluice-postgres");
    own(folder);
  }

  public PostgresServer(String... settings) throws Exception {
    this(Servers.program("initdb", "postgresql", debianFolders()));
    create(settings);
  }

  /** A server of version 18 or later. */
  public static PostgresServer ofNewVersion(String... settings) throws Exception {
    PostgresServer server = new PostgresServer(Servers.newPrograms("postgresql").resolve("initdb"));
    server.create(settings);
    return server;
  }

  /** Starts a standby of this server, which holds the log for it in the slot {@code standby}. */
  public PostgresServer newStandby(String... settings) throws Exception {
    PostgresServer standby = new PostgresServer(initdb);
    standby.run(
        "pg_basebackup",
        "--pgdata=data",
        "--dbname=host=127.0.0.1 port=%d user=%s dbname=postgres".formatted(port, USER),
        "--write-recovery-conf",
        "--create-slot",
        "--slot=standby",
        "--checkpoint=fast",
        "--no-sync");
    standby.start(settings);
    return standby;
  }

  public void promote() throws Exception {
    run("pg_ctl", "--pgdata=data", "promote");
  }

  private void create(String... settings) throws Exception {
    write("password", PASSWORD);
    run(
        "initdb",
        "--pgdata=data",
        "--username=" + USER,
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync");
    start(settings);
  }

  /** One server for all the tests that need no settings of their own. */
  public static synchronized PostgresServer shared() throws Exception {
    if (shared == null) {
      shared = new PostgresServer();
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
    }
    return shared;
  }

  private static List<Path> debianFolders() throws IOException {
    Path versions = Path.of("/usr/lib/postgresql");
    try (Stream<Path> all = Files.isDirectory(versions) ? Files.list(versions) : Stream.empty()) {
      String chosen = System.getProperty("sluice.postgres");
      return chosen != null
          ? List.of(Path.of(chosen))
          : all.sorted(Comparator.reverseOrder()).map(version -> version.resolve("bin")).toList();
    }
  }

  /** One of the programs that came with the server. */
  public Path program(String name) {
    return initdb.resolveSibling(name);
  }

  /** Writes a file that only the server can read. */
  public void write(String name, String text) throws IOException {
    Path file = Files.writeString(folder.resolve(name), text);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    own(file);
  }

  private static void own(Path file) throws IOException {
    if (Servers.isRoot()) {
      Files.setOwner(
          file,
          file.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
  }

  /** PostgreSQL refuses to run as root. */
  private Child launch(String program, List<String> arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            Servers.isRoot()
                ? List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
                : List.of());
    command.add(program(program).toString());
    command.addAll(arguments);
    return Child.start(folder, Map.of("PGPASSWORD", PASSWORD), command);
  }

  private void run(String program, String... arguments) throws Exception {
    try (Child child = launch(program, List.of(arguments))) {
      child.succeed();
    }
  }

  private void start(String... settings) throws Exception {
    List<String> arguments =
        new ArrayList<>(
            List.of("-D", "data", "-h", "127.0.0.1", "-p", Integer.toString(port), "-k", ""));
    Stream.concat(
            Stream.of(
                "wal_level=logical",
                "fsync=off",
                "max_replication_slots=50",
                "shared_buffers=32MB"),
            Stream.of(settings))
        .forEach(setting -> arguments.add("--" + setting));
    Child started = launch("postgres", arguments);
    process = started;
    started.await("PostgreSQL to start", () -> started.output().contains("is ready to accept"));
  }

  /** Stops the server as a power cut would, and starts it with these settings. */
  public void restart(String... settings) throws Exception {
    stop();
    start(settings);
  }

  /** As a power cut would. */
  public void stop() throws Exception {
    if (process != null && process.isAlive()) {
      run("pg_ctl", "--pgdata=data", "--mode=immediate", "stop");
      process.finish();
    }
  }

  public Connection connect(String database) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(Map.of("user", USER, "password", PASSWORD, "binaryTransfer", "false"));
    Connection connection =
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:%d/%s".formatted(port, database), properties);
    try (Statement statement = connection.createStatement()) {
      statement.execute("SET TimeZone = 'UTC'; SET IntervalStyle = 'iso_8601'");
    }
    return connection;
  }

  @Override
  public void close() {
    try {
      stop();
      Servers.deleteFolder(folder);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
