package dev.sluice.internal.formats.csv;

import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import java.io.IOException;
import java.util.List;

/**
 * The first rows of the input, and at least a block of each file. It does not depend on the threads
 * or the memory.
 */
final class CsvSample {
  private static final int FIELDS = 50_000;
  private static final int BLOCK = 16 << 10;
  private static final long BYTES = 4 << 20;

  private CsvSample() {}

  /** Returns whether the sample is all there is. */
  static boolean read(List<CsvInput> inputs, InputReader.Handler<CsvInput> handler)
      throws IOException {
    Splits.Space space = Splits.Space.of(BLOCK);
    long bytes = 0;
    long fields = 0;
    boolean whole = true;
    for (CsvInput input : inputs) {
      try (Splits blocks = input.splits(count -> {})) {
        Split block = blocks.next(space);
        for (boolean first = true;
            block != null && (first || (fields <= FIELDS && bytes <= BYTES));
            first = false) {
          handler.handle(input, block);
          bytes += CsvBlocks.csv(block).text().size();
          fields += (blocks.nextLine() - block.firstLine()) * input.layout().names().size();
          block = blocks.next(space);
        }
        whole &= block == null;
      }
    }
    handler.close();
    return whole;
  }
}
