package dev.sluice.internal.scan;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Rows of one file. A failure names the file. So does a row count other than the manifest's. */
public final class FileRows implements PositionedRows {
  private final FileReader reader;
  private final FileReader.File file;
  private final Wanted wanted;
  private final PositionedRows rows;
  private long position = -1;

  /** What is done with each row. */
  public interface RowWork {
    void run(RowView row, long position) throws IOException;
  }

  FileRows(FileReader reader, FileReader.File file, Wanted wanted, PositionedRows rows) {
    this.reader = reader;
    this.file = file;
    this.wanted = wanted;
    this.rows = rows;
  }

  /** After a file's last row, also asks for one that should not be there. */
  static Wanted andBeyond(FileReader.File file, Wanted wanted) {
    return position -> position == file.rows() ? position : wanted.from(position);
  }

  @Override
  public boolean next() {
    try {
      if (rows.next()) {
        position = rows.position();
        if (position >= file.rows() && file.rows() >= 0) {
          throw new IOException(
              "it has more than the " + file.rows() + " rows that its manifest lists");
        }
        return true;
      } else if (wanted.from(position + 1) < file.rows()) {
        throw new IOException(
            "it has fewer than the " + file.rows() + " rows that its manifest lists");
      }
      return false;
    } catch (IOException | RuntimeException e) {
      throw reader.unreadable(file, e);
    }
  }

  /** Works on each row, and closes the file. */
  public void drain(RowWork work) throws IOException {
    try (rows) {
      while (next()) {
        work.run(cells(), position);
      }
    }
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public RowView cells() {
    return rows.cells();
  }

  @Override
  public @Nullable ColumnBatch batch() {
    return rows.batch();
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
