package dev.sluice.internal.formats.csv;

import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * The first rows of the input, and at least a split of each file. It does not depend on the threads
 * or the memory.
 */
final class CsvSample {
  private static final int FIELDS = 50_000;
  private static final int SPLIT = 16 << 10;
  private static final long BYTES = 4 << 20;

  private final Splits.Space space = Splits.Space.of(SPLIT);
  private long bytes;
  private long fields;

  /** Returns whether that was the whole file. */
  boolean read(CsvInput input, Consumer<Split> reader) throws IOException {
    try (Splits splits = input.splits(count -> {})) {
      Split split = splits.next(space);
      for (boolean first = true;
          split != null && (first || (fields <= FIELDS && bytes <= BYTES));
          first = false) {
        reader.accept(split);
        bytes += CsvBlocks.csv(split).text().size();
        fields += (splits.nextLine() - split.firstLine()) * input.names().size();
        split = splits.next(space);
      }
      return split == null;
    }
  }
}
