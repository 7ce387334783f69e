package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.row.Cells;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.io.api.PrimitiveConverter;

/** A chunk that Sluice wrote, as parquet-java decodes it. */
final class DecodedLeaf implements LeafValues {
  private final ParquetColumn column;
  private final ColumnReader reader;
  private long left;

  DecodedLeaf(ParquetColumn column, PageReader pages) {
    this.column = column;
    this.left = pages.getTotalValueCount();
    this.reader =
        new ColumnReaderImpl(column.descriptor(), pages, new PrimitiveConverter() {}, null);
  }

  @Override
  public int repetition() {
    return left > 0 ? reader.getCurrentRepetitionLevel() : 0;
  }

  @Override
  public int definition() {
    return left > 0 ? reader.getCurrentDefinitionLevel() : -1;
  }

  @Override
  public void take(Buffer out) {
    switch (column.storage()) {
      case BOOLEAN -> Cells.addNumber(out, reader.getBoolean() ? 1 : 0);
      case INT32 -> Cells.addNumber(out, reader.getInteger());
      case INT64 -> Cells.addNumber(out, reader.getLong());
      case FLOAT -> Cells.addNumber(out, Float.floatToRawIntBits(reader.getFloat()));
      case DOUBLE -> Cells.addNumber(out, Double.doubleToRawLongBits(reader.getDouble()));
      case FIXED, BINARY, NESTED, NONE -> Cells.addBytes(out, reader.getBinary().getBytesUnsafe());
    }
    skip();
  }

  @Override
  public void skip() {
    if (--left > 0) {
      reader.consume();
    }
  }
}
