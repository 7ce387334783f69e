package dev.sluice.load.internal;

import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.open.OpenInputs;
import dev.sluice.load.LoadResult;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A {@link LoadResult.Dialect}. */
record FoundDialect(List<String> files, Map<String, String> flags) implements LoadResult.Dialect {
  /** The inputs, grouped by how they are read. */
  static List<LoadResult.Dialect> of(OpenInputs inputs) {
    return inputs.all().stream()
        .collect(
            Collectors.groupingBy(
                FoundDialect::flags,
                LinkedHashMap::new,
                Collectors.mapping(OpenInput::name, Collectors.toList())))
        .entrySet()
        .stream()
        .<LoadResult.Dialect>map(
            group ->
                new FoundDialect(
                    List.copyOf(group.getValue()), Collections.unmodifiableMap(group.getKey())))
        .toList();
  }

  private static Map<String, String> flags(OpenInput input) {
    Map<String, String> flags = new LinkedHashMap<>(input.detected());
    if (!input.input().folders().values().isEmpty()) {
      flags.put("--partition-folders", "on");
    }
    return flags;
  }
}
