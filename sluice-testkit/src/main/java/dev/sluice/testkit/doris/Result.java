package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a statement returns. One that returns no rows has no columns. */
record Result(List<String> names, List<String> types, List<List<Object>> rows) {
  static final Result DONE = new Result(List.of(), List.of(), List.of());

  static Result ofText(List<String> names, List<List<Object>> rows) {
    return new Result(names, Collections.nCopies(names.size(), "VARCHAR"), rows);
  }

  List<Map<String, Object>> named() {
    List<Map<String, Object>> named = new ArrayList<>();
    for (List<Object> row : rows) {
      Map<String, Object> cells = new LinkedHashMap<>();
      for (int i = 0; i < names.size(); i++) {
        cells.put(names.get(i), row.get(i));
      }
      named.add(cells);
    }
    return named;
  }
}
