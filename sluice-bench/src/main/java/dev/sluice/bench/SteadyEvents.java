package dev.sluice.bench;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * A growing file of Debezium's JSON with no schemas. The tables take turns, and each event writes
 * its own number to a random one of its table's keys.
 */
final class SteadyEvents {
  static final String DATABASE = "shop";
  static final List<String> COLUMNS = List.of("id", "event");
  private static final int KEYS_IN_A_TABLE = 5000;

  final Path file;
  private final int tables;
  private long written;

  SteadyEvents(Path file, int tables) throws IOException {
    this.file = Files.writeString(file, "");
    this.tables = tables;
  }

  void append(int events) throws IOException {
    StringBuilder lines = new StringBuilder();
    for (long end = written + events; written < end; written++) {
      lines
          .append("{\"before\":null,\"after\":{\"id\":")
          .append(key(written))
          .append(",\"event\":")
          .append(written)
          .append("},\"source\":{\"connector\":\"postgresql\",\"db\":\"" + DATABASE)
          .append("\",\"schema\":\"public\",\"table\":\"t")
          .append(written % tables)
          .append("\"},\"op\":\"u\"}\n");
    }
    Files.writeString(file, lines, APPEND);
  }

  private static long key(long event) {
    return new SplittableRandom(event).nextInt(KEYS_IN_A_TABLE);
  }

  /** What the tables hold after this many events. */
  Totals expected(long events) {
    Map<Long, Long> lastEvents = new HashMap<>();
    for (long event = 0; event < events; event++) {
      lastEvents.put(key(event) * tables + event % tables, event);
    }
    return lastEvents.values().stream()
        .map(event -> Totals.ofRow(List.of(key(event), event)))
        .reduce(Totals.NONE, Totals::plus);
  }
}
