package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.RowHash;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.values.ValuesReader;

/** Folds one column chunk into the hashes of its rows. */
final class ColumnHasher {
  private final ParquetColumn column;
  private final long[] hashes;
  private final DecodedPages pages;
  private final long[] entries;

  ColumnHasher(ParquetColumn column, PageReader chunk, long[] hashes) throws IOException {
    this.column = column;
    this.hashes = hashes;
    this.pages = new DecodedPages(column, chunk);
    this.entries = new long[pages.dictionarySize()];
    Arrays.setAll(
        entries, id -> column.storage().isNumber() ? pages.number(id) : hash(pages.bytes(id)));
  }

  void fold(int rows) throws IOException {
    for (int row = 0; row < rows; ) {
      DecodedPages.Page page = pages.next();
      if (page.indexed()) {
        foldIds(page.definitions(), page.values(), row, row + page.count());
      } else {
        foldPlain(page.definitions(), page.values(), row, row + page.count());
      }
      row += page.count();
    }
  }

  private void foldIds(ValuesReader levels, ValuesReader ids, int from, int to) {
    int present = column.descriptor().getMaxDefinitionLevel();
    for (int row = from; row < to; row++) {
      hashes[row] =
          levels.readInteger() == present
              ? RowHash.with(hashes[row], entries[ids.readValueDictionaryId()])
              : RowHash.withNull(hashes[row]);
    }
  }

  private void foldPlain(ValuesReader levels, ValuesReader values, int from, int to) {
    int present = column.descriptor().getMaxDefinitionLevel();
    for (int row = from; row < to; row++) {
      hashes[row] =
          levels.readInteger() == present
              ? RowHash.with(hashes[row], next(values))
              : RowHash.withNull(hashes[row]);
    }
  }

  private long next(ValuesReader values) {
    return column.storage().isNumber()
        ? pages.number(values)
        : hash(values.readBytes().toByteBuffer());
  }

  @SuppressWarnings("ByteBufferBackingArray") // PageDecompressor decompresses into arrays.
  private static long hash(ByteBuffer bytes) {
    return Bytes.hash(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }
}
