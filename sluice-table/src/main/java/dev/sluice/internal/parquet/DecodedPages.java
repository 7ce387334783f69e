package dev.sluice.internal.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.values.ValuesReader;
import org.jspecify.annotations.Nullable;

/** The pages of a chunk that Sluice wrote, as parquet-java decodes them. */
final class DecodedPages {
  private final ParquetColumn column;
  private final PageReader pages;
  private final @Nullable Dictionary dictionary;

  /**
   * A page's readers.
   *
   * @param count of the levels
   * @param indexed whether the values are ids in the dictionary
   */
  record Page(
      int count,
      ValuesReader repetitions,
      ValuesReader definitions,
      ValuesReader values,
      boolean indexed) {}

  DecodedPages(ParquetColumn column, PageReader pages) throws IOException {
    this.column = column;
    this.pages = pages;
    DictionaryPage page = pages.readDictionaryPage();
    this.dictionary =
        page == null ? null : page.getEncoding().initDictionary(column.descriptor(), page);
  }

  /** There must be another. */
  Page next() throws IOException {
    DataPageV1 page = (DataPageV1) pages.readPage();
    ColumnDescriptor descriptor = column.descriptor();
    Encoding encoding = page.getValueEncoding();
    Page readers =
        new Page(
            page.getValueCount(),
            page.getRlEncoding().getValuesReader(descriptor, ValuesType.REPETITION_LEVEL),
            page.getDlEncoding().getValuesReader(descriptor, ValuesType.DEFINITION_LEVEL),
            encoding.usesDictionary()
                ? encoding.getDictionaryBasedValuesReader(
                    descriptor, ValuesType.VALUES, requireNonNull(dictionary))
                : encoding.getValuesReader(descriptor, ValuesType.VALUES),
            encoding.usesDictionary());
    ByteBufferInputStream in = page.getBytes().toInputStream();
    readers.repetitions().initFromPage(readers.count(), in);
    readers.definitions().initFromPage(readers.count(), in);
    readers.values().initFromPage(readers.count(), in);
    return readers;
  }

  int dictionarySize() {
    return dictionary == null ? 0 : dictionary.getMaxId() + 1;
  }

  /** The next value of a page that is not indexed, as a cell holds it. */
  long number(ValuesReader values) {
    return switch (column.storage()) {
      case BOOLEAN -> values.readBoolean() ? 1 : 0;
      case INT32 -> values.readInteger();
      case INT64 -> values.readLong();
      case FLOAT -> Float.floatToRawIntBits(values.readFloat());
      case DOUBLE -> Double.doubleToRawLongBits(values.readDouble());
      case FIXED, BINARY, NESTED, NONE -> throw notANumber();
    };
  }

  /** An entry of the dictionary, as a cell holds it. */
  long number(int id) {
    Dictionary entries = requireNonNull(dictionary);
    return switch (column.storage()) {
      case BOOLEAN -> entries.decodeToBoolean(id) ? 1 : 0;
      case INT32 -> entries.decodeToInt(id);
      case INT64 -> entries.decodeToLong(id);
      case FLOAT -> Float.floatToRawIntBits(entries.decodeToFloat(id));
      case DOUBLE -> Double.doubleToRawLongBits(entries.decodeToDouble(id));
      case FIXED, BINARY, NESTED, NONE -> throw notANumber();
    };
  }

  /** An entry of the dictionary. It has an array, since pages are decompressed into arrays. */
  ByteBuffer bytes(int id) {
    return requireNonNull(dictionary).decodeToBinary(id).toByteBuffer();
  }

  private IllegalStateException notANumber() {
    return new IllegalStateException("Not a number: " + column.storage());
  }
}
