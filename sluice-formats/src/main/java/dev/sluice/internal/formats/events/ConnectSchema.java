package dev.sluice.internal.formats.events;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import dev.sluice.internal.json.JsonText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A schema as Kafka Connect's JSON converter writes it.
 *
 * @param field its name in the struct that holds it
 * @param parts a struct's fields, an array's elements, or a map's keys and values
 * @param defaultValue as JSON text
 */
public record ConnectSchema(
    String field,
    String base,
    String name,
    boolean optional,
    Map<String, String> parameters,
    @Nullable String defaultValue,
    List<ConnectSchema> parts) {

  static ConnectSchema parse(byte[] text, int from, int to) {
    try {
      return of(Json.read(Arrays.copyOfRange(text, from, to), JsonNode.class));
    } catch (IOException e) {
      throw JsonText.bad("the event's schema cannot be read. Mend it");
    }
  }

  private static ConnectSchema of(JsonNode node) {
    Map<String, String> parameters = new HashMap<>();
    node.path("parameters")
        .properties()
        .forEach(entry -> parameters.put(entry.getKey(), entry.getValue().asText()));
    List<ConnectSchema> parts = new ArrayList<>();
    node.path("fields").forEach(field -> parts.add(of(field)));
    Stream.of("items", "keys", "values")
        .filter(node::has)
        .forEach(part -> parts.add(of(node.get(part))));
    return new ConnectSchema(
        node.path("field").asText(),
        node.path("type").asText().intern(),
        node.path("name").asText().intern(),
        node.path("optional").asBoolean(true),
        Map.copyOf(parameters),
        node.hasNonNull("default") ? node.get("default").toString() : null,
        List.copyOf(parts));
  }

  /** The schema of the rows, if this is an envelope's. Otherwise it is that of a row already. */
  ConnectSchema rows() {
    boolean envelope = parts.stream().anyMatch(part -> part.field.equals("op"));
    return parts.stream()
        .filter(part -> envelope && part.field.equals("after") && part.base.equals("struct"))
        .findFirst()
        .orElse(this);
  }
}
