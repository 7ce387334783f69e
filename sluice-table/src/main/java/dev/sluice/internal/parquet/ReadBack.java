package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.RowHash;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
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
  private final PageDecompressor pages = new PageDecompressor();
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
    for (ParquetField column : layout.columns()) {
      if (column.kind() == ParquetField.Kind.VALUE) {
        ParquetColumn leaf = layout.leaves().get(column.firstLeaf());
        new ColumnHasher(leaf, group.getPageReader(leaf.descriptor()), hashes).fold(rows);
      } else {
        foldAssembled(column, group, rows);
      }
    }
    return new Checksum(rows, Arrays.stream(hashes, 0, rows).sum());
  }

  private void foldAssembled(ParquetField column, PageReadStore group, int rows)
      throws IOException {
    LeafValues[] leaves = new LeafValues[column.endLeaf()];
    for (int number = column.firstLeaf(); number < leaves.length; number++) {
      ParquetColumn leaf = layout.leaves().get(number);
      leaves[number] = new DecodedLeaf(leaf, group.getPageReader(leaf.descriptor()));
    }
    Assembler assembler = new Assembler(leaves);
    Buffer cell = new Buffer(0);
    for (int row = 0; row < rows; row++) {
      cell.clear();
      assembler.add(column, cell, Integer.MAX_VALUE);
      int from = Cells.payload(cell.array(), 0);
      hashes[row] =
          Cells.isNull(cell.array(), 0)
              ? RowHash.withNull(hashes[row])
              : RowHash.with(hashes[row], Bytes.hash(cell.array(), from, cell.size() - from));
    }
  }

  @Override
  public void close() {
    pages.close();
  }
}
