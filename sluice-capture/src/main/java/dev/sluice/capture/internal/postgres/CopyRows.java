package dev.sluice.capture.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.cdc.Reading;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/** The rows of a {@code COPY} in text form. Closing it ends the session's transaction. */
final class CopyRows implements Reading {
  private final Session session;
  private final CopyOut copy;
  private final TransactionSnapshot snapshot;
  private final List<Integer> key;
  private final int limit;
  private int rows;

  /** The limit is that of the query, or -1. */
  CopyRows(
      Session session, PostgresTable table, TransactionSnapshot snapshot, String query, int limit)
      throws SQLException {
    this.session = session;
    this.snapshot = snapshot;
    this.limit = limit;
    this.key = table.key().stream().map(table.columnNames()::indexOf).toList();
    this.copy = session.copy(query, key);
  }

  @Override
  public String moment() {
    return snapshot.text();
  }

  @Override
  public @Nullable List<@Nullable Object> next() throws SQLException {
    byte[] line = copy.isActive() ? copy.readFromCopy() : null;
    rows++;
    return line == null ? null : fields(line);
  }

  /** Unescapes in place. The server writes only the escapes with a letter, never numbers. */
  static List<@Nullable Object> fields(byte[] line) {
    List<@Nullable Object> fields = new ArrayList<>();
    int length = 0;
    boolean isNull = false;
    for (int i = 0; i < line.length; i++) {
      byte next = line[i];
      if (next == '\t' || next == '\n') {
        fields.add(isNull ? null : ShortenedRow.unmarked(new String(line, 0, length, UTF_8)));
        length = 0;
        isNull = false;
      } else if (next == '\\') {
        byte letter = line[++i];
        isNull = letter == 'N';
        int control = "btnvfr".indexOf(letter);
        line[length++] = control < 0 ? letter : (byte) ('\b' + control);
      } else {
        line[length++] = next;
      }
    }
    return fields;
  }

  @Override
  public List<String> cursorAfter(List<@Nullable Object> row) {
    return key.stream().map(column -> (String) requireNonNull(row.get(column))).toList();
  }

  @Override
  public void close() throws SQLException {
    if (copy.isActive() && (rows != limit || copy.readFromCopy() != null)) {
      session.abort();
    } else if (!session.isClosed()) {
      session.execute("ROLLBACK");
    }
  }
}
