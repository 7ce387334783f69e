package dev.sluice.internal.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Storage;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.statistics.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * Encodes batches into row groups, one column after another, so that its working memory does not
 * depend on the number of columns. For one thread.
 *
 * <p>It holds {@value #BYTES_PER_ROW} bytes for each row that a batch can have, the batch's own
 * index included, and a page twice: plain and compressed. A page is at most 1 MiB and one value.
 * The row group that it returns is, at worst, as large as the batch.
 */
public final class RowGroupEncoder implements Closeable {
  public static final int BYTES_PER_ROW = 36;
  public static final int PAGE_BYTES = 1 << 20;

  private static final int PAGE_ROWS = 20_000;

  /** Level 3 makes files under 1% smaller, and takes longer. */
  private static final int ZSTD_LEVEL = 1;

  private final ParquetLayout layout;
  private final ValueObserver observer;
  private final ColumnValues column;
  private final ColumnDictionary dictionary;
  private final Buffer page = new Buffer(0);
  private final Buffer compressed = new Buffer(0);
  private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(ZSTD_LEVEL);

  // Which entries of the dictionary a page uses: only those need comparing for its bounds.
  private final boolean[] used;
  private final long[] usedEntries;

  public RowGroupEncoder(ParquetLayout layout, int maxRows, ValueObserver observer) {
    this.layout = layout;
    this.observer = observer;
    this.column = new ColumnValues(maxRows);
    this.dictionary = new ColumnDictionary(maxRows);
    this.used = new boolean[dictionary.entries.length];
    this.usedEntries = new long[dictionary.entries.length];
  }

  /** Uses the batch up. */
  public RowGroup encode(RowBatch batch) {
    List<RowGroup.Chunk> chunks = new ArrayList<>();
    for (int position = 0; position < layout.columns().size(); position++) {
      Optional<ParquetColumn> written = layout.columns().get(position);
      column.read(batch, written.map(ParquetColumn::storage).orElse(Storage.NONE));
      if (written.isPresent()) {
        chunks.add(encodeChunk(written.get(), observer.column(position)));
      }
    }
    return new RowGroup(batch.rows(), chunks);
  }

  private RowGroup.Chunk encodeChunk(ParquetColumn type, ValueObserver.@Nullable Column watcher) {
    boolean indexed = dictionary.build(column, type.storage());
    RowGroup.Compressed dictionaryPage = null;
    if (indexed) {
      page.clear();
      PlainEncoding.add(page, type.storage(), column.data, dictionary.entries, 0, dictionary.size);
      dictionaryPage = compress();
    }
    if (watcher != null) {
      show(
          watcher,
          type,
          indexed ? dictionary.entries : column.values,
          indexed ? dictionary.size : column.count);
    }
    List<RowGroup.Page> pages = new ArrayList<>();
    int value = 0;
    for (int row = 0; row < column.rows; ) {
      int endRow = Math.min(column.rows, row + PAGE_ROWS);
      if (!indexed && !type.storage().isNumber()) {
        endRow = endWithinPageBytes(row, endRow, value);
      }
      int endValue = value + countValues(row, endRow);
      page.clear();
      if (type.field().isOptional()) {
        addLevels(row, endRow, endValue - value);
      }
      Statistics<?> statistics =
          indexed ? addIds(type, value, endValue) : addPlain(type, value, endValue);
      statistics.incrementNumNulls(endRow - row - (endValue - value));
      pages.add(
          new RowGroup.Page(
              compress(),
              endRow - row,
              indexed ? Encoding.RLE_DICTIONARY : Encoding.PLAIN,
              statistics));
      row = endRow;
      value = endValue;
    }
    FloatRange floats =
        type.isFloatingPoint()
            ? FloatRange.of(type.storage(), column.values, 0, column.count)
            : FloatRange.EMPTY;
    return new RowGroup.Chunk(
        type, dictionaryPage, dictionary.size, pages, column.rows - column.count, floats);
  }

  private void show(ValueObserver.Column watcher, ParquetColumn type, long[] values, int count) {
    if (type.storage().isNumber()) {
      for (int i = 0; i < count; i++) {
        watcher.seeNumber(values[i]);
      }
    } else {
      for (int i = 0; i < count; i++) {
        watcher.seeBytes(
            column.data, ColumnValues.start(values[i]), ColumnValues.length(values[i]));
      }
    }
  }

  private int endWithinPageBytes(int firstRow, int endRow, int firstValue) {
    boolean dense = column.count == column.rows;
    long bytes = 0;
    int value = firstValue;
    int row = firstRow;
    for (; row < endRow && bytes < PAGE_BYTES; row++) {
      if (dense || column.levels[row] == 1) {
        bytes += Integer.BYTES + ColumnValues.length(column.values[value++]);
      }
    }
    return row;
  }

  private int countValues(int fromRow, int toRow) {
    if (column.count == column.rows) {
      return toRow - fromRow;
    }
    int count = 0;
    for (int row = fromRow; row < toRow; row++) {
      count += column.levels[row];
    }
    return count;
  }

  private void addLevels(int fromRow, int toRow, int values) {
    page.addInt(0);
    if (values == toRow - fromRow) {
      HybridEncoding.addRun(page, 1, values, 1);
    } else {
      HybridEncoding.add(page, column.levels, fromRow, toRow, 1);
    }
    Bytes.writeInt(page.array(), 0, page.size() - Integer.BYTES);
  }

  private Statistics<?> addPlain(ParquetColumn type, int from, int to) {
    PlainEncoding.add(page, type.storage(), column.data, column.values, from, to);
    return PageStatistics.of(type, column.data, column.values, from, to);
  }

  private Statistics<?> addIds(ParquetColumn type, int from, int to) {
    page.add(dictionary.idWidth());
    HybridEncoding.add(page, dictionary.ids, from, to, dictionary.idWidth());
    return PageStatistics.of(type, column.data, usedEntries, 0, findUsedEntries(from, to));
  }

  private int findUsedEntries(int from, int to) {
    for (int i = from; i < to; i++) {
      used[dictionary.ids[i]] = true;
    }
    int count = 0;
    for (int id = 0; id < dictionary.size; id++) {
      usedEntries[count] = dictionary.entries[id];
      count += used[id] ? 1 : 0;
      used[id] = false;
    }
    return count;
  }

  private RowGroup.Compressed compress() {
    int bound = (int) Zstd.compressBound(page.size());
    byte[] target = compressed.ensure(bound);
    int size = zstd.compressByteArray(target, 0, bound, page.array(), 0, page.size());
    return new RowGroup.Compressed(Arrays.copyOf(target, size), page.size());
  }

  @Override
  public void close() {
    zstd.close();
  }
}
