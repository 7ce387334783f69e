package dev.sluice.cdc;

import dev.sluice.connector.ColumnNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The renames of a table's columns that the lake may not have followed yet. After a kill it may
 * have followed some, so each name that a column has had is kept.
 *
 * @param latest a column's name now, by each of its earlier ones
 */
record Renames(Map<String, String> latest) {
  static final Renames NONE = new Renames(Map.of());

  /** With those of one more step, which happen at once. */
  Renames then(Map<String, String> step) {
    Map<String, String> folded = new HashMap<>();
    step.forEach((from, to) -> folded.put(ColumnNames.fold(from), to));
    Map<String, String> all = new TreeMap<>(latest);
    all.replaceAll((from, to) -> folded.getOrDefault(ColumnNames.fold(to), to));
    folded.forEach(all::putIfAbsent);
    return new Renames(all);
  }

  /**
   * Those that take away a name which the source no longer has, and those that make room for them.
   * Columns that only trade names need none, since a copy fills them by name.
   */
  Map<String, String> due(List<String> inLake, List<String> inSource) {
    Set<String> lake = folded(inLake);
    Set<String> source = folded(inSource);
    Map<String, String> due = new TreeMap<>();
    for (String from : latest.keySet()) {
      String name = source.contains(from) ? null : from;
      while (name != null && lake.contains(name) && !due.containsKey(name)) {
        String to = latest.get(name);
        if (to != null) {
          due.put(name, to);
        }
        name = to == null ? null : ColumnNames.fold(to);
      }
    }
    return due;
  }

  private static Set<String> folded(List<String> names) {
    return names.stream().map(ColumnNames::fold).collect(Collectors.toSet());
  }
}
