package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.RowHash;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;

/**
 * Hashes the rows of written files. Decoding is parquet-java's, so that a fault in Sluice's
 * encoders cannot cancel itself out. For one thread, which holds one compressed row group and 8
 * bytes a row.
 */
public final class ReadBack implements Closeable {
  private final ParquetLayout layout;
  private final ZstdPages pages = new ZstdPages();
  private final ParquetReadOptions options =
      ParquetReadOptions.builder(new PlainParquetConfiguration())
          .withCodecFactory(pages)
          .withPageChecksumVerification(true)
          .build();
  private long[] hashes = new long[0];

  public ReadBack(ParquetLayout layout) {
    this.layout = layout;
  }

  /** Reads every {@code parts}-th row group, from number {@code part}. */
  public Checksum read(InputFile file, int part, int parts) throws IOException {
    Checksum total = Checksum.EMPTY;
    try (ParquetFileReader reader = ParquetFileReader.open(ParquetFiles.input(file), options)) {
      if (!reader.getFileMetaData().getSchema().equals(layout.message())) {
        throw new IOException("its schema is not the one that was written");
      }
      for (int group = part; group < reader.getRowGroups().size(); group += parts) {
        Workers.checkInterrupt();
        try (PageReadStore columns = reader.readRowGroup(group)) {
          total = total.plus(hash(columns));
        }
      }
    }
    return total;
  }

  private Checksum hash(PageReadStore group) throws IOException {
    int rows = Math.toIntExact(group.getRowCount());
    if (hashes.length < rows) {
      hashes = new long[rows];
    }
    Arrays.fill(hashes, 0, rows, RowHash.START);
    for (Optional<ParquetColumn> column : layout.columns()) {
      if (column.isPresent()) {
        new ColumnHasher(column.get(), hashes)
            .fold(group.getPageReader(column.get().descriptor()), rows);
      } else {
        Arrays.setAll(hashes, row -> RowHash.withNull(hashes[row]));
      }
    }
    return new Checksum(rows, Arrays.stream(hashes, 0, rows).sum());
  }

  @Override
  public void close() {
    pages.close();
  }
}
