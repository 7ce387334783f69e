package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cdc.LogEntry.Kind;
import dev.sluice.ingest.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Turns the connector's records of rows into changes. */
final class Envelopes {

  private record Shape(Schema schema, List<String> columns) {}

  private final Map<String, Shape> shapes = new HashMap<>();

  /** The {@code source} block of a record of a row or a truncation. Null for any other record. */
  static @Nullable Struct source(SourceRecord record) {
    return record.value() instanceof Struct value && value.schema().field("after") != null
        ? value.getStruct("source")
        : null;
  }

  /**
   * Reads a record that has a {@link #source}. The connector knows of no keys, as {@link
   * TextRelations} sees to, so a change of key is one update.
   */
  Change read(SourceRecord record, String table, Position position, long transaction) {
    Struct envelope = (Struct) record.value();

    Kind kind =
        switch (envelope.getString("op")) {
          case "c", "r" -> Kind.INSERT;
          case "u" -> Kind.UPDATE;
          case "d" -> Kind.DELETE;
          case "t" -> Kind.TRUNCATE;
          default ->
              throw new IllegalStateException("Unknown operation " + envelope.getString("op"));
        };

    List<String> columns = columns(table, envelope.schema().field("after").schema());
    return new Change(
        position,
        transaction,
        table,
        kind,
        columns,
        values(envelope.getStruct("before")),
        values(envelope.getStruct("after")));
  }

  @SuppressWarnings("ReferenceEquality") // Comparing schemas in depth would cost more than the row.
  private List<String> columns(String table, Schema schema) {
    Shape shape = shapes.get(table);
    if (shape == null || shape.schema() != schema) {
      shape = new Shape(schema, schema.fields().stream().map(Field::name).toList());
      shapes.put(table, shape);
    }
    return shape.columns();
  }

  private static List<@Nullable Object> values(@Nullable Struct row) {
    List<@Nullable Object> values = new ArrayList<>();
    if (row != null) {
      for (Field field : row.schema().fields()) {
        // Plain get() would put the column's default in the place of NULL.
        values.add(row.getWithoutDefault(field.name()));
      }
    }
    return values;
  }
}
