package dev.sluice.internal.formats.json;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.events.EventShapes;
import java.io.IOException;
import java.util.Optional;

/** Keeps a load from storing the envelopes of change events as rows, deletes included. */
final class NoEvents {
  private static final int BLOCK = 16 << 10;
  private static final int MOST_ROWS = 100;

  private NoEvents() {}

  /** Refuses an input that has an event among its first rows. */
  static void check(JsonInput input) throws IOException {
    try {
      input.look(BLOCK, block -> wantsMore(input, (JsonBlock) block));
    } catch (SluiceException e) {
      // Any other is reported when its turn comes.
      if (e.code() == ErrorCode.UNSUPPORTED) {
        throw e;
      }
    }
  }

  private static boolean wantsMore(JsonInput input, JsonBlock block) {
    for (int row = 0; row < Math.min(block.rows(), MOST_ROWS); row++) {
      Optional<String> format =
          EventShapes.nameOf(block.text().array(), block.start(row), block.end(row));
      if (format.isPresent()) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "%s: this is %s, and load takes rows, not changes. Apply the events of Debezium, Canal or Maxwell with sluice ingest, or give --format json to store each envelope as a row."
                .formatted(input.place(block.firstLine() + row), format.get()));
      }
    }
    return block.text().size() < BLOCK / 2 && block.firstLine() + block.rows() < MOST_ROWS;
  }
}
