package dev.sluice.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import java.util.BitSet;
import java.util.Map;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Gathers the rows of one data file that its vectors and position deletes cover. */
public final class DeletedPositions {
  /** The columns of a position delete that may name any data file. */
  public static final Schema POSITION_AND_PATH =
      new Schema(MetadataColumns.DELETE_FILE_POS, MetadataColumns.DELETE_FILE_PATH);

  private static final Schema POSITION = new Schema(MetadataColumns.DELETE_FILE_POS);

  private final FileReader reader;
  private final long rows;
  private final BitSet dead = new BitSet();

  /** The count of the data file's rows is negative if it is not known. */
  public DeletedPositions(FileReader reader, long rows) {
    this.reader = reader;
    this.rows = rows < 0 ? Integer.MAX_VALUE : rows;
  }

  public BitSet bits() {
    return dead;
  }

  public void add(long position) {
    if (position >= 0 && position < rows) {
      dead.set(Math.toIntExact(position));
    }
  }

  /**
   * Adds the positions in a delete file.
   *
   * @param dataFile the location that a row must name, or null if they all name this file
   */
  public void addFile(FileReader.File deletes, @Nullable String dataFile) throws IOException {
    Buffer path = dataFile == null ? null : Buffer.of(dataFile.getBytes(UTF_8));
    reader
        .open(deletes, Map.of(), path == null ? POSITION : POSITION_AND_PATH, PositionedRows.ALL)
        .drain(
            (row, position) -> {
              if (path == null || names(row, path)) {
                add(Cells.number(row.data(0), row.cell(0)));
              }
            });
  }

  /** Whether a row of {@link #POSITION_AND_PATH} has this path. */
  public static boolean names(RowView row, Buffer path) {
    int from = Cells.payload(row.data(1), row.cell(1));
    return path.holds(row.data(1), from, Cells.end(row.data(1), row.cell(1)) - from);
  }

  /** Adds the deletion vector at this place in a Puffin file. */
  public void addVector(FileReader.File file, long offset, long length) {
    try (SeekableInputStream in = reader.input(file).newStream()) {
      in.seek(offset);
      DeleteFile described =
          FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
              .ofPositionDeletes()
              .withPath(file.location())
              .withFormat(file.format())
              .withFileSizeInBytes(file.bytes())
              .withRecordCount(file.rows())
              .withReferencedDataFile("")
              .withContentOffset(offset)
              .withContentSizeInBytes(length)
              .build();
      PositionDeleteIndex.deserialize(in.readNBytes(Math.toIntExact(length)), described)
          .forEach(this::add);
    } catch (IOException | RuntimeException e) {
      throw reader.unreadable(file, e);
    }
  }
}
