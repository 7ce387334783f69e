package dev.sluice.deliver;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowView;
import dev.sluice.changes.internal.CellRows;
import dev.sluice.changes.internal.ChangeSource;
import dev.sluice.changes.internal.Cut;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.StoredList;
import java.io.IOException;
import org.apache.iceberg.Schema;

/**
 * The changes of a window that repairs the target. No plan could give them again, so the journal
 * holds them until the window ends.
 */
final class RepairRows {
  /** About what a value takes as text, beyond its cell. */
  private static final int TEXT_OVERHEAD = 24;

  private final Database database;

  RepairRows(Database database) throws IOException {
    this.database = database;
    database.update(
        "CREATE TABLE IF NOT EXISTS repairs (number INTEGER PRIMARY KEY, is_delete INTEGER NOT"
            + " NULL, cells BLOB NOT NULL)");
  }

  void clear() throws IOException {
    database.update("DELETE FROM repairs");
  }

  /** They are numbered from 1. */
  void add(Buffer row, boolean delete) throws IOException {
    database.update("INSERT INTO repairs VALUES (NULL, ?, ?)", delete, row.toByteArray());
  }

  long size() throws IOException {
    return database.number("SELECT coalesce(max(number), 0) FROM repairs");
  }

  ChangeSource open(Schema schema) throws IOException {
    return new Changes(
        schema, size(), database.number("SELECT count(*) FROM repairs WHERE is_delete"));
  }

  private final class Changes implements ChangeSource {
    private final Schema schema;
    private final long size;
    private final long deletes;

    Changes(Schema schema, long size, long deletes) {
      this.schema = schema;
      this.size = size;
      this.deletes = deletes;
    }

    @Override
    public void cut(long chunkBytes, StoredList<Cut> cuts) throws IOException {
      long rowBytes =
          database.number("SELECT avg(length(cells)) FROM repairs")
              + (long) TEXT_OVERHEAD * schema.columns().size();
      long each = Math.max(1, chunkBytes / rowBytes);
      for (long done = 0; done < size; done += each) {
        cuts.add(new Cut(0, "", done, Math.min(each, size - done)));
      }
    }

    @Override
    public CellRows read(Cut cut) {
      return new Rows(schema, cut.skip(), Math.min(size, cut.skip() + cut.rows()));
    }

    @Override
    public long deletes() {
      return deletes;
    }

    @Override
    public String firstDelete() {
      return deletes == 0 ? "" : "a row that the lake lacks";
    }
  }

  private final class Rows extends CellRows {
    private final RowView row;
    private final long last;
    private long number;
    private boolean delete;

    Rows(Schema schema, long after, long last) {
      super(schema);
      this.row = new RowView(schema.columns().size());
      this.number = after;
      this.last = last;
    }

    @Override
    protected boolean move() throws IOException {
      return number < last
          && database.any(
              found -> {
                delete = found.getBoolean(1);
                row.view(Buffer.of(found.getBytes(2)));
                return true;
              },
              "SELECT is_delete, cells FROM repairs WHERE number = ?",
              ++number);
    }

    @Override
    public boolean isDelete() {
      return delete;
    }

    @Override
    public RowView cells() {
      return row;
    }

    // Each row is a query of its own.
    @Override
    public void close() {}
  }
}
