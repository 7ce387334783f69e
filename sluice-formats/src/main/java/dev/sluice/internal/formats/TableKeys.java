package dev.sluice.internal.formats;

import dev.sluice.internal.row.KeyForm;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table's keys, as field ids, so that renaming a column keeps them.
 *
 * @param primary empty if there is none
 */
public record TableKeys(List<Integer> primary, List<List<Integer>> unique, List<Part> partial) {
  /** A column of a key that counts only in part, as {@link KeyForm} has it. */
  public record Part(Set<Integer> key, int column, int prefix, int padding) {}

  public static final TableKeys NONE = new TableKeys(List.of(), List.of(), List.of());

  /** The primary key first. A key's place in this list is its number. */
  public List<List<Integer>> all() {
    return Stream.concat(Stream.of(primary), unique.stream())
        .filter(key -> !key.isEmpty())
        .toList();
  }

  /** The forms of those of a key's columns that have one, by id. */
  public Map<Integer, KeyForm> formsOf(List<Integer> key) {
    return partial.stream()
        .filter(part -> part.key().equals(Set.copyOf(key)))
        .collect(
            Collectors.toMap(Part::column, part -> new KeyForm(part.prefix(), part.padding())));
  }
}
