package dev.sluice.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is stored with each checkpoint.
 *
 * @param bookmark the database's own
 * @param streaming whether the first copy of the tables is over
 */
record CaptureState(int format, @Nullable String bookmark, boolean streaming, List<Entry> tables) {
  static final int FORMAT = 1;

  /** How much of a table the lake holds. */
  enum Phase {
    /** Rows that may be out of date, or none. It is to be copied from the start. */
    OWED,
    /** The rows up to the cursor, and the events since the copy began. */
    COPYING,
    /** All of it. */
    LIVE,
    /** What it had when it was last among the chosen tables. */
    LEFT
  }

  /**
   * One table.
   *
   * @param dropped the columns that it has lost since the copy began
   * @param moment when the copy began, for as long as the log may have changes that it showed
   * @param asked whether the copy is one that the user asked for
   * @param rejected whether a row or change has gone to the dead letters since the copy began
   * @param renamed as {@link Renames} has them. Null stands for none
   */
  record Entry(
      Object definition,
      Phase phase,
      List<String> dropped,
      List<String> cursor,
      @Nullable String moment,
      boolean asked,
      boolean rejected,
      @Nullable Map<String, String> renamed) {}

  static CaptureState read(Optional<String> saved) throws IOException {
    return saved.isEmpty()
        ? new CaptureState(FORMAT, null, false, List.of())
        : Json.readVersioned(
            saved.get().getBytes(UTF_8), CaptureState.class, FORMAT, "The source's checkpoint");
  }
}
