package dev.sluice.internal.formats.csv;

import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.formats.bytes.TextFile;
import dev.sluice.internal.io.Closer;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Cuts text into blocks of whole records. */
public final class CsvBlocks implements Splits {
  private final TextFile text;
  private final CsvSplitter splitter;

  /** Whole records. */
  private record Records(CsvBlock csv) implements Split {
    @Override
    public long firstLine() {
      return csv.firstLine();
    }
  }

  /** Takes the text over, and closes it even if this fails. */
  public CsvBlocks(
      TextFile text,
      String name,
      CsvSyntax syntax,
      int skippedLines,
      int footerLines,
      RowLimit limit)
      throws IOException {
    try (Closer undo = new Closer()) {
      this.text = undo.add(text);
      this.splitter =
          new CsvSplitter(
                  footerLines == 0 ? text : new Footer(text, name, footerLines),
                  name,
                  syntax,
                  limit)
              .skippingLines(skippedLines);
      undo.transfer();
    }
  }

  public static Split of(CsvBlock block) {
    return new Records(block);
  }

  /** The text of a block that one of these gave. */
  public static CsvBlock csv(Split block) {
    return ((Records) block).csv();
  }

  @Override
  public long nextLine() {
    return splitter.nextLine();
  }

  @Override
  public @Nullable Split next(Space space) throws IOException {
    CsvBlock block = splitter.next(space.size(), space.small(), space.large());
    return block == null ? null : new Records(block);
  }

  @Override
  public String digest() throws IOException {
    return text.digest();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
