package dev.sluice.cli;

import static dev.sluice.cli.KafkaFixture.event;
import static dev.sluice.cli.KafkaFixture.row;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A growing file of Debezium's events, and a model of its tables: {@code orders}, which has a key,
 * and {@code log}, where a row that arrives twice would show.
 */
final class EventFile {
  private final Path file;
  private final Map<Long, String> orders = new TreeMap<>();
  private final List<String> log = new ArrayList<>();

  EventFile(Path folder) {
    this.file = folder.resolve("events.json");
  }

  List<String> ingest() {
    return List.of("ingest", file.toString(), "--key", "shop.orders=id");
  }

  /** Adds one event to each table for each id. Every third order that exists is deleted. */
  void change(long firstId, int count, String note) throws IOException {
    List<String> events = new ArrayList<>();
    for (long id = firstId; id < firstId + count; id++) {
      if (id % 3 == 0 && orders.remove(id) != null) {
        events.add(event("orders", "d", row(id, ""), null));
      } else {
        events.add(event("orders", orders.put(id, note) == null ? "c" : "u", null, row(id, note)));
      }
      events.add(event("log", "c", null, row(id, note)));
      log.add(id + "," + note);
    }
    Files.write(file, events, CREATE, APPEND);
  }

  /** The function gives the rows of a table, each as its id, a comma and its note. */
  void assertSame(Function<String, List<String>> stored) {
    List<String> expected =
        orders.entrySet().stream().map(row -> row.getKey() + "," + row.getValue()).toList();
    RowCounts.assertSame("the model of orders", expected, stored.apply("orders"));
    RowCounts.assertSame("the model of log", log, stored.apply("log"));
  }
}
