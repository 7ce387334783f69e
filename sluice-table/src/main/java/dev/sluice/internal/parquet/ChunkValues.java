package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * One column chunk of anyone's file. It holds a page and the dictionary, and decodes a value when
 * it is taken.
 */
final class ChunkValues implements LeafValues {
  private final ColumnDescriptor descriptor;
  private final PrimitiveType.PrimitiveTypeName kind;
  private final int fixedLength;
  private final int mostRepetition;
  private final int mostDefinition;
  private final ParquetFooter.Chunk chunk;
  private final PageSource pages;
  private final Room room;
  private final HybridValues repetitions = new HybridValues();
  private final HybridValues definitions = new HybridValues();
  private final HybridValues ids = new HybridValues();

  private Buffer page = new Buffer(0);
  private Buffer dictionary = new Buffer(0);
  private int[] entries = new int[0];
  private long nextPage;
  private long leftInChunk;
  private int leftInPage;
  private int repetition;
  private int definition;

  /** How many levels after the current one have a value, and have been read already. */
  private int definedAhead;

  private boolean indexed;
  private @Nullable ValuesReader encoded;
  private int at;
  private int bitsTaken;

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

  /** It is before its first level until {@link #skip}. */
  ChunkValues(ColumnDescriptor descriptor, ParquetFooter.Chunk chunk, PageSource pages, Room room) {
    this.descriptor = descriptor;
    this.kind = descriptor.getPrimitiveType().getPrimitiveTypeName();
    this.fixedLength = descriptor.getPrimitiveType().getTypeLength();
    this.mostRepetition = descriptor.getMaxRepetitionLevel();
    this.mostDefinition = descriptor.getMaxDefinitionLevel();
    this.chunk = chunk;
    this.pages = pages;
    this.room = room;
    this.nextPage = chunk.start();
    this.leftInChunk = chunk.values();
  }

  @Override
  public int repetition() {
    return repetition;
  }

  @Override
  public int definition() {
    return definition;
  }

  int mostDefinition() {
    return mostDefinition;
  }

  /**
   * Adds the next cell of a column that is not nested, and moves on. Within a run of values that
   * are not NULL, no level is looked at.
   */
  void addFlat(Buffer out) throws IOException {
    if (definedAhead > 0) {
      definedAhead--;
      addValue(out);
      return;
    } else if (definition == mostDefinition) {
      take(out);
    } else if (definition >= 0) {
      Cells.addNull(out);
      skip();
    } else {
      throw new IOException("a column has fewer values than its row group has rows");
    }
    if (definition == mostDefinition) {
      definedAhead = mostDefinition == 0 ? leftInPage : definitions.skipRepeats(leftInPage);
      leftInPage -= definedAhead;
    }
  }

  @Override
  public void take(Buffer out) throws IOException {
    addValue(out);
    if (definedAhead > 0) {
      definedAhead--;
    } else {
      skip();
    }
  }

  private void addValue(Buffer out) throws IOException {
    if (indexed) {
      int id = ids.next();
      if (id < 0 || id >= entries.length) {
        throw new IOException("a value is not in its dictionary");
      }
      Cells.addCell(out, dictionary.array(), entries[id]);
    } else if (encoded != null) {
      CellDecoding.otherValue(kind, encoded, out);
    } else if (kind == PrimitiveType.PrimitiveTypeName.BOOLEAN) {
      CellDecoding.plainBit(page.array(), at, page.size(), bitsTaken++, out);
    } else {
      at = CellDecoding.plainValue(kind, fixedLength, page.array(), at, page.size(), out);
    }
  }

  @Override
  public void skip() throws IOException {
    if (leftInPage == 0 && !nextPage()) {
      repetition = 0;
      definition = -1;
      return;
    }
    leftInPage--;
    repetition = mostRepetition == 0 ? 0 : repetitions.next();
    definition = mostDefinition == 0 ? 0 : definitions.next();
    if (repetition > mostRepetition || definition > mostDefinition) {
      throw new IOException("a page has levels that its column cannot have");
    }
  }

  private boolean nextPage() throws IOException {
    while (leftInChunk > 0 && leftInPage == 0) {
      Workers.checkInterrupt();
      PageSource.Page next = pages.header(nextPage);
      PageHeader header = next.header();
      if (header.getCompressed_page_size() < 0 || header.getUncompressed_page_size() < 0) {
        throw new IOException("a page has a negative size");
      }
      nextPage = next.end();
      if (header.isSetDictionary_page_header()) {
        readDictionary(next);
      } else if (header.isSetData_page_header() || header.isSetData_page_header_v2()) {
        readData(next);
      }
    }
    return leftInPage > 0;
  }

  private long dictionaryBytes() {
    return dictionary.array().length + 4L * entries.length;
  }

  private void readDictionary(PageSource.Page source) throws IOException {
    int count = source.header().getDictionary_page_header().getNum_values();
    long size = plainSize(source);
    if (count < 0 || count > 8 * size) {
      throw new IOException("a dictionary is longer than its page");
    }
    // A cell is at most two bytes longer than the plain value.
    room.take(size + 6L * count, size + source.header().getCompressed_page_size());
    page = new Buffer(0);
    Buffer plain = pages.readToKeep(source, chunk.codec(), 0, new Buffer((int) size));
    dictionary = new Buffer((int) size + 2 * count);
    entries = new int[count];
    CellDecoding.plain(
        descriptor.getPrimitiveType(), plain.array(), 0, plain.size(), count, dictionary, entries);
  }

  private static int plainSize(PageSource.Page source) {
    return Math.max(
        source.header().getUncompressed_page_size(), source.header().getCompressed_page_size());
  }

  private void readData(PageSource.Page source) throws IOException {
    DataPageHeader first = source.header().getData_page_header();
    DataPageHeaderV2 second = source.header().getData_page_header_v2();
    int count = first != null ? first.getNum_values() : second.getNum_values();
    Encoding encoding =
        Encoding.valueOf((first != null ? first.getEncoding() : second.getEncoding()).name());
    if (count < 0 || count > leftInChunk) {
      throw new IOException("a column has more values than the footer says");
    }
    boolean ours = encoding == Encoding.PLAIN || encoding.usesDictionary();
    int size = plainSize(source);
    int capacity = page.array().length - Bytes.PADDING;
    if (capacity < size || capacity > 2L * size) {
      capacity = size;
      page = new Buffer(0);
    }
    encoded = null;
    // parquet-java decodes a page of deltas all at once.
    room.take(
        dictionaryBytes() + capacity + (ours ? 0 : size + 16L * count),
        source.header().getCompressed_page_size());
    if (page.array().length - Bytes.PADDING != capacity) {
      page = new Buffer(capacity);
    }
    if (first != null) {
      pages.readToKeep(source, chunk.codec(), 0, page);
      at = 0;
      startSizedLevels(repetitions, mostRepetition, first.getRepetition_level_encoding());
      startSizedLevels(definitions, mostDefinition, first.getDefinition_level_encoding());
    } else {
      int levels =
          Math.addExact(
              second.getRepetition_levels_byte_length(), second.getDefinition_levels_byte_length());
      pages.readToKeep(
          source,
          second.isIs_compressed() ? chunk.codec() : CompressionCodecName.UNCOMPRESSED,
          levels,
          page);
      at = 0;
      startLevels(repetitions, mostRepetition, second.getRepetition_levels_byte_length());
      startLevels(definitions, mostDefinition, second.getDefinition_levels_byte_length());
    }
    startValues(encoding, count);
    leftInChunk -= count;
    leftInPage = count;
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

  private void startValues(Encoding encoding, int count) throws IOException {
    // A page of NULLs may have nothing at all after its levels.
    boolean empty = at == page.size();
    indexed = encoding.usesDictionary() && !empty;
    bitsTaken = 0;
    if (indexed) {
      ids.start(page.array(), at + 1, page.size(), page.array()[at]);
    } else if (encoding != Encoding.PLAIN && !empty) {
      encoded = encoding.getValuesReader(descriptor, ValuesType.VALUES);
      try {
        encoded.initFromPage(
            count, ByteBufferInputStream.wrap(ByteBuffer.wrap(page.array(), at, page.size() - at)));
      } catch (OutOfMemoryError e) {
        // There was room for as many values as the header has, so the page claims far more.
        throw new IOException("a page has more values than its header says", e);
      }
    }
  }
}
