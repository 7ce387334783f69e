package dev.sluice.ingest.internal.files;

import dev.sluice.SluiceException;
import dev.sluice.ingest.Position;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The records of one input, one after another: its lines, or its rows of CSV with the header. */
interface InputRecords {
  /** Moves to the next that is not blank, and returns it. It lasts until the next call. */
  @Nullable TextRecord next() throws IOException;

  /** Whether it names the columns, and is no row. */
  default boolean isHeader() {
    return false;
  }

  /** Passes its event on. */
  void send(Position position);

  /**
   * After {@link #send}, passes on in one step the records that follow, if they are new rows that
   * another thread has gathered. Moves past them, and returns their positions.
   */
  default List<Position> sendGathered(Function<TextRecord, Position> positions) {
    return List.of();
  }

  /** The input ends inside quotes, which a file may do while it is being written. */
  final class OpenQuote extends IOException {
    private static final long serialVersionUID = 1L;

    OpenQuote(SluiceException refusal) {
      super(refusal);
    }
  }
}
