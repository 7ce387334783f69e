package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one column chunk of anyone's file. It holds a page, the dictionary, and the cells of one
 * batch.
 */
final class ChunkValues implements LeafBatch.Source {
  /** Both buffers of cells start with a NULL, so the cell of a missing value is always this. */
  private static final int NULL_CELL = 0;

  private final ColumnDescriptor descriptor;
  private final int mostRepetition;
  private final int mostDefinition;
  private final CompressionCodecName codec;
  private final PageSource pages;
  private final int batchBytes;
  private final Room room;
  private final HybridValues repetitions = new HybridValues();
  private final HybridValues definitions = new HybridValues();
  private final HybridValues ids = new HybridValues();
  private final Buffer values = new Buffer(0);
  private Buffer page = new Buffer(0);
  private Buffer dictionary = new Buffer(0);
  private int[] entries = new int[0];
  private ColumnBatch.@Nullable Dictionary identity;
  private PageSource.@Nullable Page unreadDictionary;
  private PageSource.@Nullable Page unreadData;

  /** Null while the page's values are ids in the dictionary. */
  private @Nullable CellDecoding decoding;

  private long nextPage;
  private long leftInChunk;
  private int leftInPage;
  private long pageBytes;
  private int at;

  /** The levels between these were read for the last batch, which had no room for their values. */
  private int spareFrom;

  private int spareTo;

  /** Keeps count of what a chunk holds. */
  interface Room {
    /**
     * Refuses a page that is too large.
     *
     * @param kept all that the chunk will hold
     * @param passing what reading the page takes on top of that
     */
    void take(long kept, long passing) throws IOException;
  }

  /** A batch ends with the value that takes it past so many bytes. */
  ChunkValues(
      ColumnDescriptor descriptor,
      ParquetFooter.Chunk chunk,
      PageSource pages,
      int batchBytes,
      Room room) {
    this.descriptor = descriptor;
    this.mostRepetition = descriptor.getMaxRepetitionLevel();
    this.mostDefinition = descriptor.getMaxDefinitionLevel();
    this.codec = chunk.codec();
    this.pages = pages;
    this.batchBytes = batchBytes;
    this.room = room;
    this.nextPage = chunk.start();
    this.leftInChunk = chunk.values();
  }

  /** Whole pages are passed over by their headers. */
  @Override
  public long pass(long most) throws IOException {
    long passed = 0;
    while (findPage() && leftInPage <= most - passed) {
      passed += leftInPage;
      leftInPage = 0;
    }
    return passed;
  }

  @Override
  public int fill(LeafBatch batch) throws IOException {
    if (!findPage()) {
      return 0;
    } else if (unreadData != null) {
      readData(unreadData);
    }
    int levels = Math.min(leftInPage, batch.cells.length);
    int defined = readLevels(batch, levels);
    int count = readValues(batch, defined);
    int size = levels;
    for (int left = defined - count; left > 0; ) {
      left -= batch.definitions[--size] == mostDefinition ? 1 : 0;
    }
    // From the back, so that no cell is overwritten before it has moved.
    for (int i = size - 1; count <= i; i--) {
      batch.cells[i] = batch.definitions[i] == mostDefinition ? batch.cells[--count] : NULL_CELL;
    }
    spareFrom = size;
    spareTo = levels;
    leftInPage -= size;
    return size;
  }

  /** Returns how many of them have a value. */
  private int readLevels(LeafBatch batch, int levels) throws IOException {
    int spare = spareTo - spareFrom;
    System.arraycopy(batch.repetitions, spareFrom, batch.repetitions, 0, spare);
    System.arraycopy(batch.definitions, spareFrom, batch.definitions, 0, spare);
    if (mostRepetition > 0) {
      repetitions.read(batch.repetitions, spare, levels);
    }
    boolean same = mostDefinition == 0 || definitions.read(batch.definitions, spare, levels);
    if (same && spare == 0 && mostRepetition == 0 && batch.definitions[0] == mostDefinition) {
      return levels;
    }
    int defined = 0;
    for (int i = 0; i < levels; i++) {
      if (batch.repetitions[i] > mostRepetition || batch.definitions[i] > mostDefinition) {
        throw new IOException("a page has levels that its column cannot have");
      }
      defined += batch.definitions[i] == mostDefinition ? 1 : 0;
    }
    return defined;
  }

  /** Returns how many there was room for. */
  private int readValues(LeafBatch batch, int count) throws IOException {
    int[] cells = batch.cells;
    if (decoding != null) {
      values.clear();
      Cells.addNull(values);
      int read = decoding.read(count, values, batchBytes, cells);
      room.take(heldBytes(), 0);
      batch.data = values.array();
      batch.dictionary = null;
      return read;
    }
    ids.read(cells, 0, count);
    for (int i = 0; i < count; i++) {
      if (cells[i] < 0 || cells[i] >= entries.length) {
        throw new IOException("a value is not in its dictionary");
      }
      cells[i] = entries[cells[i]];
    }
    batch.data = dictionary.array();
    batch.dictionary = identity;
    return count;
  }

  /** Reads headers up to that of a page with levels left. Returns whether there is one. */
  private boolean findPage() throws IOException {
    while (leftInPage == 0 && leftInChunk > 0) {
      Workers.checkInterrupt();
      PageSource.Page next = pages.header(nextPage);
      PageHeader header = next.header();
      if (header.getCompressed_page_size() < 0 || header.getUncompressed_page_size() < 0) {
        throw new IOException("a page has a negative size");
      }
      nextPage = next.end();
      if (header.isSetDictionary_page_header()) {
        unreadDictionary = next;
      } else if (header.isSetData_page_header() || header.isSetData_page_header_v2()) {
        leftInPage =
            header.isSetData_page_header()
                ? header.getData_page_header().getNum_values()
                : header.getData_page_header_v2().getNum_values();
        if (leftInPage < 0 || leftInPage > leftInChunk) {
          throw new IOException("a column has more values than the footer says");
        }
        leftInChunk -= leftInPage;
        unreadData = next;
      }
    }
    return leftInPage > 0;
  }

  private long heldBytes() {
    return dictionary.array().length + 4L * entries.length + pageBytes + values.array().length;
  }

  private void readDictionary(PageSource.Page source) throws IOException {
    int count = source.header().getDictionary_page_header().getNum_values();
    long size = source.plainSize();
    if (count < 0 || count > 8 * size) {
      throw new IOException("a dictionary is longer than its page");
    }
    // A cell is at most two bytes longer than the plain value.
    room.take(size + 6L * count, size + source.header().getCompressed_page_size());
    page = new Buffer(0);
    Buffer plain = pages.read(source, codec, 0, new Buffer((int) size));
    dictionary = new Buffer(1 + (int) size + 2 * count);
    Cells.addNull(dictionary);
    entries = new int[count];
    new CellDecoding(descriptor, Encoding.PLAIN, plain, 0, count)
        .read(count, dictionary, Integer.MAX_VALUE, entries);
    identity = new ColumnBatch.Dictionary(dictionary.size());
    unreadDictionary = null;
  }

  private void readData(PageSource.Page source) throws IOException {
    DataPageHeader first = source.header().getData_page_header();
    DataPageHeaderV2 second = source.header().getData_page_header_v2();
    Encoding encoding =
        Encoding.valueOf((first != null ? first.getEncoding() : second.getEncoding()).name());
    decoding = null;
    if (encoding.usesDictionary() && unreadDictionary != null) {
      readDictionary(unreadDictionary);
    }
    makeRoom(source, encoding);
    at = 0;
    if (first != null) {
      pages.read(source, codec, 0, page);
      startSizedLevels(repetitions, mostRepetition, first.getRepetition_level_encoding());
      startSizedLevels(definitions, mostDefinition, first.getDefinition_level_encoding());
    } else {
      int levels =
          Math.addExact(
              second.getRepetition_levels_byte_length(), second.getDefinition_levels_byte_length());
      pages.read(
          source,
          second.isIs_compressed() ? codec : CompressionCodecName.UNCOMPRESSED,
          levels,
          page);
      startLevels(repetitions, mostRepetition, second.getRepetition_levels_byte_length());
      startLevels(definitions, mostDefinition, second.getDefinition_levels_byte_length());
    }
    if (encoding.usesDictionary() && at < page.size() && identity != null) {
      ids.start(page.array(), at + 1, page.size(), page.array()[at]);
    } else {
      // With no dictionary, a page of ids can only be one of NULLs.
      int from = encoding.usesDictionary() ? page.size() : at;
      decoding = new CellDecoding(descriptor, encoding, page, from, leftInPage);
    }
    unreadData = null;
    spareFrom = spareTo;
  }

  private void makeRoom(PageSource.Page source, Encoding encoding) throws IOException {
    int size = source.plainSize();
    int capacity = page.array().length - Bytes.PADDING;
    if (capacity < size || capacity > 2L * size) {
      capacity = size;
      page = new Buffer(0);
    }
    // parquet-java decodes a page of deltas all at once.
    boolean ours = encoding == Encoding.PLAIN || encoding.usesDictionary();
    pageBytes = capacity + (ours ? 0 : size + 16L * leftInPage);
    room.take(heldBytes(), source.header().getCompressed_page_size());
    if (page.array().length - Bytes.PADDING != capacity) {
      page = new Buffer(capacity);
    }
  }

  private void startSizedLevels(
      HybridValues levels, int most, org.apache.parquet.format.Encoding encoding)
      throws IOException {
    if (most == 0) {
      return;
    } else if (encoding != org.apache.parquet.format.Encoding.RLE) {
      throw new IOException("it packs its levels in a way that Parquet has withdrawn");
    }
    at += Integer.BYTES;
    startLevels(levels, most, Bytes.readInt(page.array(), at - Integer.BYTES));
  }

  private void startLevels(HybridValues levels, int most, int length) throws IOException {
    if (length < 0 || length > page.size() - at) {
      throw new IOException("a page ends inside its levels");
    }
    levels.start(page.array(), at, at + length, Integer.SIZE - Integer.numberOfLeadingZeros(most));
    at += length;
  }
}
