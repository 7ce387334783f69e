package dev.sluice.deliver;

import dev.sluice.DroppedColumns;
import dev.sluice.connector.ColumnNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Which of a target's columns holds which field, so that columns follow field ids. A column whose
 * field was dropped stays, and is renamed only when its name is needed. Names ignore case.
 *
 * @param names by field id, or by its negative for a column that was in that field's way
 * @param delivered the fields whose columns are up to date in every row
 */
public record ColumnMap(Map<Integer, String> names, Set<Integer> delivered) {
  public static final ColumnMap EMPTY = new ColumnMap(Map.of(), Set.of());

  /**
   * A column to rename or to add.
   *
   * @param from null to add it
   */
  public record Step(int fieldId, @Nullable String from, String to) {
    /** Tells from the target's folded names whether a step of the current round has been taken. */
    public boolean isDone(Set<String> actual) {
      return actual.contains(fold(to)) && (from == null || !actual.contains(fold(from)));
    }
  }

  public static String fold(String name) {
    return ColumnNames.fold(name);
  }

  /** Forgets columns that are gone, and gives each field that has none a free one of its name. */
  public ColumnMap matched(List<NestedField> fields, Set<String> actual) {
    Map<Integer, String> found = new TreeMap<>(names);
    found.values().removeIf(name -> !actual.contains(fold(name)));
    Set<String> free = new HashSet<>(actual);
    found.values().forEach(name -> free.remove(fold(name)));
    for (NestedField field : fields) {
      if (!found.containsKey(field.fieldId()) && free.remove(fold(field.name()))) {
        found.put(field.fieldId(), field.name());
      }
    }
    return new ColumnMap(found, delivered);
  }

  /**
   * The steps that can be taken now, in any order: no two touch one name. A swap of names takes
   * several rounds. None are left when every field has a column of its name.
   */
  public List<Step> nextRound(List<NestedField> fields, Set<String> actual) {
    List<Step> steps = new ArrayList<>();
    Map<String, Integer> holders = new HashMap<>();
    names.forEach((id, name) -> holders.put(fold(name), id));
    List<NestedField> blocked = new ArrayList<>();
    for (NestedField field : fields) {
      String name = names.get(field.fieldId());
      if (!actual.contains(fold(field.name()))) {
        steps.add(new Step(field.fieldId(), name, field.name()));
      } else if (name == null || !fold(name).equals(fold(field.name()))) {
        blocked.add(field);
      }
    }
    for (NestedField field : steps.isEmpty() ? blocked : List.<NestedField>of()) {
      int holder = holders.getOrDefault(fold(field.name()), -field.fieldId());
      String aside = field.name() + "_old_" + Math.abs(holder);
      while (actual.contains(fold(aside))) {
        aside += "_";
      }
      steps.add(new Step(holder, field.name(), aside));
    }
    return steps;
  }

  /**
   * The columns to drop before a window. One whose name a field needs is first renamed, and goes
   * before a later window.
   */
  public List<String> toDrop(Window window) {
    if (window.droppedColumns() == DroppedColumns.KEEP || window.kind() != Window.Kind.NEXT) {
      return List.of();
    }
    ColumnNames needed = ColumnNames.of(window.schema());
    return names.entrySet().stream()
        .filter(column -> column.getKey() > 0 && window.schema().findField(column.getKey()) == null)
        .map(Map.Entry::getValue)
        .filter(name -> needed.find(name) < 0)
        .toList();
  }

  public boolean has(int fieldId) {
    return names.containsKey(fieldId);
  }

  public boolean holds(String column) {
    return names.values().stream().anyMatch(name -> fold(name).equals(fold(column)));
  }

  public ColumnMap after(Step step) {
    Map<Integer, String> changed = new TreeMap<>(names);
    changed.put(step.fieldId(), step.to());
    return new ColumnMap(changed, delivered);
  }

  /** The target's folded names after a step. */
  public static Set<String> after(Step step, Set<String> actual) {
    Set<String> changed = new HashSet<>(actual);
    changed.remove(step.from() == null ? "" : fold(step.from()));
    changed.add(fold(step.to()));
    return changed;
  }

  public ColumnMap delivering(List<NestedField> fields) {
    return new ColumnMap(
        names,
        fields.stream().map(NestedField::fieldId).collect(Collectors.toCollection(TreeSet::new)));
  }

  /** The fields that earlier rows had, and whose values the target lacks. */
  public List<NestedField> missed(List<NestedField> fields, Schema earlier) {
    return fields.stream()
        .filter(
            field ->
                earlier.findField(field.fieldId()) != null
                    && !(delivered.contains(field.fieldId()) && names.containsKey(field.fieldId())))
        .toList();
  }
}
