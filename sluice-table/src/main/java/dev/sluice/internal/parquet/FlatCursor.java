package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * Moves forward through one flat column. It holds one page as cells, and the dictionary. Pages with
 * no wanted row are passed over by their headers.
 */
final class FlatCursor extends ColumnCursor {
  /** Both buffers of cells start with a NULL, so the cell of a missing value is always this. */
  private static final int NULL_CELL = 0;

  private final ColumnDescriptor descriptor;
  private final int leaf;
  private final PageSource pages;
  private final Buffer dictionary = new Buffer(0);
  private final Buffer values = new Buffer(0);
  private int[] entries = new int[0];
  private CompressionCodecName codec = CompressionCodecName.UNCOMPRESSED;
  private PageSource.@Nullable Page unreadDictionary;
  private ColumnBatch.@Nullable Dictionary identity;
  private boolean inDictionary;
  private long nextPage;

  FlatCursor(ColumnDescriptor descriptor, int leaf, PageSource pages, RowView row, int column) {
    super(row, column);
    this.leaf = leaf;
    this.descriptor = descriptor;
    this.pages = pages;
  }

  @Override
  void enter(ParquetFooter.Group group, long groupStart) {
    codec = group.chunks().get(leaf).codec();
    nextPage = group.chunks().get(leaf).start();
    unreadDictionary = null;
    entries = new int[0];
    endRow = groupStart;
  }

  @Override
  ColumnBatch.@Nullable Dictionary dictionary() {
    return inDictionary ? identity : null;
  }

  @Override
  void decodeBatchWith(long position) throws IOException {
    while (true) {
      PageSource.Page page = pages.header(nextPage);
      PageHeader header = page.header();
      nextPage = page.end();
      if (header.isSetDictionary_page_header()) {
        unreadDictionary = page;
      } else if (header.isSetData_page_header() || header.isSetData_page_header_v2()) {
        int rows =
            header.isSetData_page_header()
                ? header.getData_page_header().getNum_values()
                : header.getData_page_header_v2().getNum_values();
        firstRow = endRow;
        endRow += rows;
        if (position < endRow) {
          decode(page, rows);
          return;
        }
      }
    }
  }

  private void decode(PageSource.Page page, int rows) throws IOException {
    PageHeader header = page.header();
    boolean first = header.isSetData_page_header();
    Encoding encoding =
        Encoding.valueOf(
            (first
                    ? header.getData_page_header().getEncoding()
                    : header.getData_page_header_v2().getEncoding())
                .name());
    if (encoding.usesDictionary() && unreadDictionary != null) {
      readDictionary(unreadDictionary);
    }
    boolean optional = descriptor.getMaxDefinitionLevel() > 0;
    Buffer data;
    int levelsFrom;
    int levelsTo;
    if (first) {
      data = pages.read(page, codec, 0);
      levelsFrom = Integer.BYTES;
      levelsTo = optional ? levelsFrom + Bytes.readInt(data.array(), 0) : 0;
    } else {
      levelsFrom = header.getData_page_header_v2().getRepetition_levels_byte_length();
      levelsTo = levelsFrom + header.getData_page_header_v2().getDefinition_levels_byte_length();
      data =
          pages.read(
              page,
              header.getData_page_header_v2().isIs_compressed()
                  ? codec
                  : CompressionCodecName.UNCOMPRESSED,
              levelsTo);
    }
    if (cells.length < rows) {
      cells = new int[rows];
    }
    int[] levels = pages.levels(optional ? rows : 0);
    int count = rows;
    if (optional) {
      if (first
          && header.getData_page_header().getDefinition_level_encoding()
              != org.apache.parquet.format.Encoding.RLE) {
        throw new IOException("it packs its levels in a way that Parquet has withdrawn");
      }
      HybridDecoding.read(data.array(), levelsFrom, levelsTo, 1, levels, rows);
      count = 0;
      for (int i = 0; i < rows; i++) {
        count += levels[i];
      }
    }
    decodeValues(encoding, data, levelsTo, count);
    // From the back, so that no cell is overwritten before it has moved.
    for (int i = rows - 1; count <= i; i--) {
      cells[i] = levels[i] == 0 ? NULL_CELL : cells[--count];
    }
  }

  private void decodeValues(Encoding encoding, Buffer data, int from, int count)
      throws IOException {
    values.clear();
    Cells.addNull(values);
    inDictionary = count > 0 && encoding.usesDictionary();
    if (inDictionary) {
      HybridDecoding.read(data.array(), from + 1, data.size(), data.array()[from], cells, count);
      for (int i = 0; i < count; i++) {
        cells[i] = entries[cells[i]];
      }
      setData(dictionary.array());
      return;
    } else if (encoding == Encoding.PLAIN) {
      CellDecoding.plain(
          descriptor.getPrimitiveType(), data.array(), from, data.size(), count, values, cells);
    } else if (count > 0) {
      ValuesReader reader = encoding.getValuesReader(descriptor, ValuesType.VALUES);
      reader.initFromPage(
          count,
          ByteBufferInputStream.wrap(ByteBuffer.wrap(data.array(), from, data.size() - from)));
      CellDecoding.other(descriptor.getPrimitiveType(), reader, count, values, cells);
    }
    setData(values.array());
  }

  private void readDictionary(PageSource.Page page) throws IOException {
    Buffer data = pages.read(page, codec, 0);
    entries = new int[page.header().getDictionary_page_header().getNum_values()];
    dictionary.clear();
    Cells.addNull(dictionary);
    CellDecoding.plain(
        descriptor.getPrimitiveType(),
        data.array(),
        0,
        data.size(),
        entries.length,
        dictionary,
        entries);
    identity = new ColumnBatch.Dictionary(dictionary.size());
    unreadDictionary = null;
  }
}
