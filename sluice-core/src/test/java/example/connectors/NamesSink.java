package example.connectors;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.ChangeRows;
import dev.sluice.deliver.Acknowledgement;
import dev.sluice.deliver.Chunk;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.Notes;
import dev.sluice.deliver.Receipt;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.Target;
import dev.sluice.deliver.Window;
import dev.sluice.verify.Copy;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;

/** Keeps the columns {@code id} and {@code name} in SQLite, with the cursor beside them. */
record NamesSink(Path file) implements TableSink {
  @Override
  public String address() {
    return "sqlite:" + file;
  }

  @Override
  public boolean keepsCursor() {
    return true;
  }

  @Override
  public Session open(Notes notes) throws IOException {
    try {
      Names names = new Names(DriverManager.getConnection("jdbc:sqlite:" + file));
      names.sql("CREATE TABLE IF NOT EXISTS names (id INTEGER PRIMARY KEY, name TEXT)");
      names.sql("CREATE TABLE IF NOT EXISTS cursor (json TEXT)");
      return names;
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  private record Names(Connection connection) implements Session, Copy {
    @Override
    public Optional<Cursor> cursor() throws IOException {
      List<String> stored = new ArrayList<>();
      query("SELECT json FROM cursor", row -> stored.add((String) row.get(0)));
      return stored.isEmpty() ? Optional.empty() : Optional.of(Cursor.fromJson(stored.get(0)));
    }

    @Override
    public Target inspect() throws IOException {
      List<Object> any = new ArrayList<>();
      query("SELECT id FROM names LIMIT 1", any::add);
      return Target.holding(any.isEmpty() ? Target.Contents.NONE : Target.Contents.SOME)
          .taking(DeliveryMode.UPSERT, List.of("id"));
    }

    @Override
    public List<String> check(Window window) {
      window.refuseIfMarked();
      List<String> columns = window.schema().columns().stream().map(NestedField::name).toList();
      if (!columns.equals(List.of("id", "name"))) {
        throw new SluiceException(ErrorCode.TARGET_MISMATCH, "The columns must be id and name.");
      }
      return List.of();
    }

    @Override
    public WindowWriter begin(Window window) throws IOException {
      check(window);
      sql("BEGIN IMMEDIATE");
      if (!cursor().equals(window.from())) {
        throw new SluiceException(ErrorCode.TARGET_MISMATCH, "Another process has delivered.");
      } else if (window.kind() == Window.Kind.RELOAD) {
        sql("DELETE FROM names");
      }
      return new Transaction(this);
    }

    @Override
    public void read(List<NestedField> columns, Consumer<List<Object>> rows) throws IOException {
      query("SELECT id, name FROM names", rows);
    }

    void sql(String sql, Object... values) throws IOException {
      query(sql, row -> {}, values);
    }

    private void query(String sql, Consumer<List<Object>> rows, Object... values)
        throws IOException {
      try (PreparedStatement statement = connection.prepareStatement(sql)) {
        for (int i = 0; i < values.length; i++) {
          statement.setObject(i + 1, values[i]);
        }
        ResultSet found = statement.execute() ? statement.getResultSet() : null;
        while (found != null && found.next()) {
          List<Object> row = new ArrayList<>();
          for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
            row.add(found.getObject(i));
          }
          rows.accept(row);
        }
      } catch (SQLException e) {
        throw new IOException(e);
      }
    }

    /** This also takes back a window that was not committed. */
    @Override
    public void close() throws IOException {
      try {
        connection.close();
      } catch (SQLException e) {
        throw new IOException(e);
      }
    }
  }

  private record Transaction(Names names) implements WindowWriter {
    @Override
    public int parallelism() {
      return 1;
    }

    @Override
    public Receipt send(Chunk chunk) throws IOException {
      long count = 0;
      try (ChangeRows changes = chunk.rows()) {
        for (; changes.next(); count++) {
          Record row = changes.record();
          if (changes.isDelete()) {
            names.sql("DELETE FROM names WHERE id = ?", row.get(0));
          } else {
            names.sql("REPLACE INTO names VALUES (?, ?)", row.get(0), row.get(1));
          }
        }
      }
      return Receipt.of(count);
    }

    @Override
    public void commit(Acknowledgement acknowledgement) throws IOException {
      names.sql("DELETE FROM cursor");
      names.sql("INSERT INTO cursor VALUES (?)", acknowledgement.cursor().toJson());
      names.sql("COMMIT");
    }

    @Override
    public void close() {}
  }
}
