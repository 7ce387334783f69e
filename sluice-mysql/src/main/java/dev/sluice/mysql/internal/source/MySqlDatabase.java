package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNull;

import dev.sluice.Progress;
import dev.sluice.cdc.Database;
import dev.sluice.cdc.Log;
import dev.sluice.cdc.LogEntry;
import dev.sluice.cdc.Reading;
import dev.sluice.connector.Json;
import dev.sluice.ingest.IngestOptions;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A MySQL or MariaDB database for the length of one run. */
public final class MySqlDatabase implements Database<MySqlTable>, AutoCloseable {
  private final MySqlAddress address;
  private final SchemaHistory history = new SchemaHistory();
  private final Login login;
  private final Session session;
  private final Server server;
  private final Catalog catalog;
  private final Texts texts;
  private final TableReader reader;

  public MySqlDatabase(MySqlAddress address, IngestOptions options, Progress progress)
      throws IOException, SQLException {
    this.address = address;
    this.login = new Login(address);
    Session opened = null;
    try {
      opened = new Session(login);
      this.server = new Server(address, opened);
    } catch (SQLException e) {
      try (Login unused = login;
          Session failed = opened) {
        throw e;
      }
    }
    this.session = opened;
    this.catalog = new Catalog(address, session, server, options, progress);
    this.texts = new Texts(session);
    this.reader = new TableReader(login, session, server, catalog, texts, history);
  }

  @Override
  public Class<MySqlTable> definitionType() {
    return MySqlTable.class;
  }

  @Override
  public String open(@Nullable String saved, Consumer<String> keep) throws SQLException {
    server.check();
    if (saved == null) {
      return Json.text(new Bookmark(Bookmark.FORMAT, server.identity(), reader.start(), 0, null));
    }
    Bookmark bookmark = Bookmark.read(saved);
    server.checkStillHas(bookmark);
    history.restore(requireNonNull(bookmark.history(), "history"));
    return saved;
  }

  @Override
  public String toStore(String bookmark) {
    Bookmark at = Bookmark.read(bookmark);
    return Json.text(at.with(history.storedAt(at.place().ordinal())));
  }

  @Override
  public List<MySqlTable> tables() throws SQLException {
    List<MySqlTable> tables = catalog.review();
    history.keepOnly(tables.stream().map(MySqlTable::id).collect(Collectors.toSet()));
    return tables;
  }

  @Override
  public Log follow(String bookmark) throws SQLException {
    Bookmark from = Bookmark.read(bookmark);
    server.checkStillHas(from);
    Map<String, String> settings = login.connectorSettings(session.isMariaDb());
    settings.put(
        "connector.class",
        (session.isMariaDb() ? TappedConnectors.MariaDb.class : TappedConnectors.MySql.class)
            .getName());
    TableChanges changes = new TableChanges(catalog, history, texts);
    return new Binlog(
        address,
        server,
        settings,
        from,
        changes,
        new Transactions(catalog, history, changes, from));
  }

  @Override
  public long end() throws SQLException {
    return server.end().ordinal();
  }

  @Override
  public @Nullable Reading read(MySqlTable table, List<String> after, int limit)
      throws SQLException {
    return reader.read(table, after, limit);
  }

  /** All of the rows, at no known place of the log. */
  public Reading readWhole(MySqlTable table) throws SQLException {
    return reader.whole(table);
  }

  @Override
  public boolean shows(String moment, LogEntry.Change change) {
    return change.position().major() <= Long.parseLong(moment);
  }

  @Override
  public void close() throws IOException, SQLException {
    try (login;
        session) {
      reader.close();
    }
  }
}
