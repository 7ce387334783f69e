package dev.sluice.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.RowHash;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** Folds one column chunk into the hashes of its rows. */
final class ColumnHasher {
  private final ParquetColumn column;
  private final long[] hashes;
  private @Nullable Dictionary dictionary;
  private long[] entries = new long[0];

  ColumnHasher(ParquetColumn column, long[] hashes) {
    this.column = column;
    this.hashes = hashes;
  }

  void fold(PageReader pages, int rows) throws IOException {
    DictionaryPage dictionaryPage = pages.readDictionaryPage();
    if (dictionaryPage != null) {
      Dictionary decoded =
          dictionaryPage.getEncoding().initDictionary(column.descriptor(), dictionaryPage);
      entries = new long[decoded.getMaxId() + 1];
      Arrays.setAll(entries, id -> entry(decoded, id));
      dictionary = decoded;
    }
    for (int row = 0; row < rows; ) {
      DataPageV1 page = (DataPageV1) pages.readPage();
      fold(page, row, row + page.getValueCount());
      row += page.getValueCount();
    }
  }

  private void fold(DataPageV1 page, int from, int to) throws IOException {
    ByteBufferInputStream in = page.getBytes().toInputStream();
    ValuesReader levels =
        page.getDlEncoding().getValuesReader(column.descriptor(), ValuesType.DEFINITION_LEVEL);
    levels.initFromPage(to - from, in);
    Encoding encoding = page.getValueEncoding();
    ValuesReader values =
        encoding.usesDictionary()
            ? encoding.getDictionaryBasedValuesReader(
                column.descriptor(), ValuesType.VALUES, requireNonNull(dictionary))
            : encoding.getValuesReader(column.descriptor(), ValuesType.VALUES);
    values.initFromPage(to - from, in);
    if (encoding.usesDictionary()) {
      foldIds(levels, values, from, to);
    } else {
      foldPlain(levels, values, from, to);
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
    return switch (column.storage()) {
      case BOOLEAN -> values.readBoolean() ? 1 : 0;
      case INT32 -> values.readInteger();
      case INT64 -> values.readLong();
      case FLOAT -> Float.floatToRawIntBits(values.readFloat());
      case DOUBLE -> Double.doubleToRawLongBits(values.readDouble());
      case FIXED, BINARY, NESTED, NONE -> hash(values.readBytes());
    };
  }

  private long entry(Dictionary decoded, int id) {
    return switch (column.storage()) {
      case BOOLEAN -> decoded.decodeToBoolean(id) ? 1 : 0;
      case INT32 -> decoded.decodeToInt(id);
      case INT64 -> decoded.decodeToLong(id);
      case FLOAT -> Float.floatToRawIntBits(decoded.decodeToFloat(id));
      case DOUBLE -> Double.doubleToRawLongBits(decoded.decodeToDouble(id));
      case FIXED, BINARY, NESTED, NONE -> hash(decoded.decodeToBinary(id));
    };
  }

  @SuppressWarnings("ByteBufferBackingArray") // PageDecompressor decompresses into arrays.
  private static long hash(Binary value) {
    ByteBuffer bytes = value.toByteBuffer();
    return Bytes.hash(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }
}
