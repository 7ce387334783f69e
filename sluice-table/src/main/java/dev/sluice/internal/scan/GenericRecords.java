package dev.sluice.internal.scan;

import dev.sluice.cells.Records;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.NoSuchElementException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;

/** A file's rows as Iceberg's generic records. Closing closes the iterators. */
final class GenericRecords extends CloseableGroup implements CloseableIterable<Record> {
  private final Failures.Attempt<FileRows> file;
  private final Schema schema;

  GenericRecords(Failures.Attempt<FileRows> file, Schema schema) {
    this.file = file;
    this.schema = schema;
  }

  @Override
  public CloseableIterator<Record> iterator() {
    try {
      Rows rows = new Rows(file.run());
      addCloseable(rows);
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private final class Rows implements CloseableIterator<Record> {
    private final FileRows rows;
    private boolean hasNext;
    private boolean moved;

    Rows(FileRows rows) {
      this.rows = rows;
    }

    @Override
    public boolean hasNext() {
      hasNext = moved ? hasNext : rows.next();
      moved = true;
      return hasNext;
    }

    @Override
    public Record next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      moved = false;
      return Records.read(schema.asStruct(), rows.cells());
    }

    @Override
    public void close() throws IOException {
      rows.close();
    }
  }
}
