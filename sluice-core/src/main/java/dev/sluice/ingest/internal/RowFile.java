package dev.sluice.ingest.internal;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.DataFileWriter;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.parquet.RowGroupEncoder;
import dev.sluice.internal.row.Records;
import dev.sluice.internal.row.RowView;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;

/** One data file that is being written, a row at a time. */
interface RowFile extends Closeable {
  void add(Slice row) throws IOException;

  /** The file's size, without rows that are not encoded yet. */
  long bytes() throws IOException;

  /** The memory that it holds until it is finished, beside a row group. */
  long heldBytes();

  /** Writes out every row, and gives back whatever the next file needs. */
  void flush() throws IOException;

  /** Any thread may call this, after {@link #flush}. */
  DataFile finish() throws IOException;

  /** A flat table's, through Sluice's own encoders. */
  final class Flat implements RowFile {
    private final Destination table;
    private final StructLike partition;
    private final RowBatch batch;
    private final RowGroupEncoder encoder;
    private final DataFileWriter file;

    Flat(
        Destination table,
        StructLike partition,
        DataFileWriter file,
        RowBatch batch,
        RowGroupEncoder encoder) {
      this.table = table;
      this.partition = partition;
      this.file = file;
      this.batch = batch;
      this.encoder = encoder;
    }

    @Override
    public void add(Slice row) throws IOException {
      if (!batch.hasRoomFor(row.length())) {
        flush();
      }
      batch.add(row.array(), row.offset(), row.length());
    }

    @Override
    public long bytes() throws IOException {
      return file.bytes();
    }

    @Override
    public long heldBytes() {
      return file.footerBytes();
    }

    @Override
    public void flush() throws IOException {
      if (batch.rows() > 0) {
        file.add(encoder.encode(batch));
        batch.clear();
      }
    }

    @Override
    public DataFile finish() throws IOException {
      return file.finish(table.spec(), partition, table.metrics());
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }

  /** A table's with nested columns, through Iceberg's writer. */
  final class Nested implements RowFile {
    /** Each column has a page and a dictionary of its own on top of the row group. */
    private static final int LEAST_PAGE = 4 << 10;

    private final Types.StructType type;
    private final DataWriter<Record> file;
    private final Buffer cells = new Buffer(0);
    private final RowView view;

    Nested(Destination table, StructLike partition, OutputFile out, int groupBytes)
        throws IOException {
      this.type = table.schema().asStruct();
      this.view = new RowView(type.fields().size());
      String page =
          Integer.toString(
              Bytes.clamp(
                  groupBytes / (4L * table.schema().idToName().size()), LEAST_PAGE, 1 << 20));
      this.file =
          Parquet.writeData(out)
              .schema(table.schema())
              .withSpec(table.spec())
              .withPartition(table.spec().fields().isEmpty() ? null : partition)
              .metricsConfig(table.metrics())
              .set(TableProperties.PARQUET_COMPRESSION, "zstd")
              .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(groupBytes))
              .set(TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "1")
              .set(TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, "100")
              .set(TableProperties.PARQUET_PAGE_SIZE_BYTES, page)
              .set(TableProperties.PARQUET_DICT_SIZE_BYTES, page)
              .createWriterFunc(GenericParquetWriter::create)
              .build();
    }

    @Override
    public void add(Slice row) {
      cells.set(row.array(), row.offset(), row.length());
      view.view(cells);
      file.write(Records.read(type, view));
    }

    @Override
    public long bytes() {
      return file.length();
    }

    @Override
    public long heldBytes() {
      return 0;
    }

    /** Iceberg's writer lets go of its row group only by closing. */
    @Override
    public void flush() throws IOException {
      file.close();
    }

    @Override
    public DataFile finish() {
      return file.toDataFile();
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
