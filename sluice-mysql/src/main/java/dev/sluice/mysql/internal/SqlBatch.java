package dev.sluice.mysql.internal;

import dev.sluice.connector.WriteBehind;
import java.io.IOException;

/**
 * Gathers parts that follow one start, such as rows after INSERT, into statements of a bounded
 * size.
 */
public final class SqlBatch {
  private static final int MOST_PARTS = 2000;
  private static final int MOST_CHARACTERS = 256 << 10;

  private final MySqlConnection connection;
  private final String start;
  private final String between;
  private final String end;
  private StringBuilder text = new StringBuilder();
  private int parts;
  private long changed;

  public SqlBatch(MySqlConnection connection, String start, String between, String end) {
    this.connection = connection;
    this.start = start;
    this.between = between;
    this.end = end;
  }

  /** The most bytes in a part. */
  public long longestPart() {
    return connection.longestStatement() - 3L * (start.length() + end.length());
  }

  /** May run the parts before it. */
  public void add(String part) {
    if (isFullFor(part)) {
      flush();
    }
    text.append(parts++ == 0 ? start : between).append(part);
  }

  /** The same, but the server works on those parts while the caller makes the next. */
  public void add(String part, WriteBehind behind) throws IOException {
    if (isFullFor(part) && parts > 0) {
      String sql = take();
      behind.start(() -> changed += connection.execute(sql));
    }
    add(part);
  }

  private boolean isFullFor(String part) {
    // A character takes up to three bytes.
    return parts == MOST_PARTS
        || text.length() + part.length() > Math.min(MOST_CHARACTERS, longestPart() / 3);
  }

  private String take() {
    String sql = text.append(end).toString();
    text = new StringBuilder();
    parts = 0;
    return sql;
  }

  /** Runs what is left, and returns how many rows all of its statements have changed. */
  public long flush() {
    if (parts > 0) {
      changed += connection.execute(take());
    }
    return changed;
  }
}
