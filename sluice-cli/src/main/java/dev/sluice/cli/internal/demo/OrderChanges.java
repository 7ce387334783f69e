package dev.sluice.cli.internal.demo;

import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Writes the events that Debezium would send for made-up changes to orders. */
final class OrderChanges {
  private OrderChanges() {}

  /** Deletes each refunded order, and ships one in ten of those that are paid. */
  static void write(Path file, TableIdentifier table, Iterable<Record> orders) throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      for (Record order : orders) {
        Map<String, @Nullable Object> event = new LinkedHashMap<>();
        if ("refunded".equals(order.getField("status"))) {
          event.put("op", "d");
          event.put("before", Map.of("order_id", order.getField("order_id")));
        } else if ("paid".equals(order.getField("status"))
            && (Long) order.getField("order_id") % 10 == 0) {
          event.put("op", "u");
          event.put("after", columns(order.copy("status", "shipped")));
        } else {
          continue;
        }
        event.put("source", Map.of("db", table.namespace().toString(), "table", table.name()));
        out.write(Json.text(event) + "\n");
      }
    }
  }

  private static Map<String, @Nullable Object> columns(Record order) {
    Map<String, @Nullable Object> columns = new LinkedHashMap<>();
    for (NestedField column : order.struct().fields()) {
      Object value = order.getField(column.name());
      columns.put(column.name(), value instanceof LocalDateTime ? ValueText.of(value) : value);
    }
    return columns;
  }
}
