package dev.sluice.ingest.internal.parallel;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.connector.Json;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.Checkpoints;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How far a source has got, as its checkpoint in the lake will have it. The state is a JSON object,
 * in which numbers only rise. An object in it that has a {@code revision} is replaced as a whole.
 */
public record SourceProgress(
    int format,
    @Nullable String state,
    Map<String, Position> positions,
    Map<String, String> origins) {
  private static final int FORMAT = 1;
  private static final String REVISION = "revision";
  public static final SourceProgress NONE = new SourceProgress(FORMAT, null, Map.of(), Map.of());

  static SourceProgress of(
      @Nullable String state, Map<String, Position> positions, Map<String, String> origins) {
    Map<String, Position> own = new TreeMap<>(positions);
    own.keySet().removeIf(Lineage::holdsRounds);
    return new SourceProgress(FORMAT, state, own, origins);
  }

  static SourceProgress of(Checkpoints.Checkpoint stored) {
    return of(stored.state(), stored.positions(), stored.origins());
  }

  public static SourceProgress read(byte[] json) throws IOException {
    return Json.readVersioned(
        json, SourceProgress.class, FORMAT, "The source's position in Flink's state");
  }

  static Position later(Position first, Position second) {
    return second.isAfter(first) ? second : first;
  }

  /** What both have reached, each in its own source partitions. */
  public SourceProgress merge(SourceProgress other) throws IOException {
    return merge(
        other,
        SourceProgress::later,
        (first, second) -> first.isNumber() && first.asLong() > second.asLong() ? first : second);
  }

  /** This, with whatever only the other knows of. */
  SourceProgress withNewPartitions(SourceProgress other) throws IOException {
    return merge(other, (first, second) -> first, (first, second) -> first);
  }

  private SourceProgress merge(
      SourceProgress other, BinaryOperator<Position> ofPartitions, BinaryOperator<JsonNode> values)
      throws IOException {
    Map<String, Position> reached = new TreeMap<>(positions);
    other.positions.forEach(
        (partition, position) -> reached.merge(partition, position, ofPartitions));
    // A table's events can come to be left out, and nothing else can change.
    Map<String, String> sent = new TreeMap<>(origins);
    other.origins.forEach(
        (origin, table) ->
            sent.merge(origin, table, (first, second) -> first.isEmpty() ? first : second));
    String both =
        state == null
            ? other.state
            : other.state == null
                ? state
                : Json.text(merge(tree(state), tree(other.state), values));
    return new SourceProgress(FORMAT, both, reached, sent);
  }

  private static JsonNode tree(String json) throws IOException {
    return Json.read(json.getBytes(UTF_8), JsonNode.class);
  }

  private static JsonNode merge(JsonNode first, JsonNode second, BinaryOperator<JsonNode> values) {
    if (first.path(REVISION).isNumber() && second.path(REVISION).isNumber()) {
      JsonNode revision = values.apply(first.get(REVISION), second.get(REVISION));
      return revision.equals(first.get(REVISION)) ? first : second;
    } else if (first instanceof ObjectNode fields && second.isObject()) {
      second
          .properties()
          .forEach(
              field ->
                  fields.set(
                      field.getKey(),
                      fields.has(field.getKey())
                          ? merge(fields.get(field.getKey()), field.getValue(), values)
                          : field.getValue()));
      return fields;
    }
    return values.apply(first, second);
  }
}
