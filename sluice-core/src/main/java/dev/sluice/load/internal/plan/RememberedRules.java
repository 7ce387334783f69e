package dev.sluice.load.internal.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.connector.Json;
import dev.sluice.internal.formats.TableKeys;
import dev.sluice.lake.internal.SluiceProperties;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * What a table remembers for later loads, in its property {@value #PROPERTY}.
 *
 * @param inferredColumns the ids of columns whose types Sluice guessed. Nobody has said that {@code
 *     007} is a number there, so later loads refuse it.
 */
record RememberedRules(
    int format,
    List<Integer> primaryKey,
    List<List<Integer>> uniqueKeys,
    List<Integer> inferredColumns,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<TableKeys.Part> keyParts) {
  static final String PROPERTY = SluiceProperties.LOAD_RULES;
  static final int FORMAT = SluiceProperties.LOAD_RULES_FORMAT;

  static RememberedRules of(Table table) throws IOException {
    String stored = table.properties().get(PROPERTY);
    return stored == null
        ? new RememberedRules(FORMAT, List.of(), List.of(), List.of(), null)
        : Json.readVersioned(
            stored.getBytes(UTF_8),
            RememberedRules.class,
            FORMAT,
            "The table property " + PROPERTY);
  }

  /** Iceberg's identifier fields come first. As in SQL, a key goes when one of its columns does. */
  TableKeys keys(Schema schema) {
    Predicate<List<Integer>> whole =
        key -> key.stream().allMatch(id -> schema.findField(id) != null);
    Set<Integer> identifiers = schema.identifierFieldIds();
    List<Integer> primary = whole.test(primaryKey) ? primaryKey : List.of();
    if (!identifiers.isEmpty() && !identifiers.equals(Set.copyOf(primary))) {
      primary = identifiers.stream().sorted().toList();
    }
    return new TableKeys(
        primary,
        uniqueKeys.stream().filter(whole).toList(),
        Objects.requireNonNullElse(keyParts, List.of()));
  }
}
