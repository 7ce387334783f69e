package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.column.page.PageReader;

/** The levels and cells of {@link DecodedPages}. */
final class DecodedLeaf implements LeafValues {
  private final DecodedPages pages;
  private final boolean numbers;
  private final boolean repeated;
  private DecodedPages.Page page;
  private long leftInChunk;
  private int leftInPage;
  private int repetition;
  private int definition;

  DecodedLeaf(ParquetColumn column, PageReader chunk) throws IOException {
    this.pages = new DecodedPages(column, chunk);
    this.numbers = column.storage().isNumber();
    this.repeated = column.isRepeated();
    this.leftInChunk = chunk.getTotalValueCount();
    this.page = pages.next();
    this.leftInPage = page.count();
    skip();
  }

  @Override
  public int repetition() {
    return repetition;
  }

  @Override
  public int definition() {
    return definition;
  }

  @Override
  public void take(Buffer out) throws IOException {
    if (page.indexed()) {
      int id = page.values().readValueDictionaryId();
      if (numbers) {
        Cells.addNumber(out, pages.number(id));
      } else {
        add(out, pages.bytes(id));
      }
    } else if (numbers) {
      Cells.addNumber(out, pages.number(page.values()));
    } else {
      add(out, page.values().readBytes().toByteBuffer());
    }
    skip();
  }

  @SuppressWarnings("ByteBufferBackingArray") // PageDecompressor decompresses into arrays.
  private static void add(Buffer out, ByteBuffer bytes) {
    Cells.addTag(out, bytes.remaining());
    out.add(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }

  @Override
  public void skip() throws IOException {
    if (leftInChunk-- <= 0) {
      repetition = 0;
      definition = -1;
      return;
    }
    while (leftInPage == 0) {
      page = pages.next();
      leftInPage = page.count();
    }
    leftInPage--;
    repetition = repeated ? page.repetitions().readInteger() : 0;
    definition = page.definitions().readInteger();
  }
}
