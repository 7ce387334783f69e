package dev.sluice.deliver;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** What each sink asks of a window. */
public final class Windows {
  private Windows() {}

  /** The folded names of the key's columns, sorted. */
  public static Set<String> foldedKey(Window window) {
    return window.key().stream()
        .map(id -> ColumnMap.fold(window.schema().findColumnName(id)))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /**
   * The fields that the earlier schema had too. Only these are matched with columns by name: a new
   * field must start as NULL, so it does not take over a column that someone else added.
   */
  public static List<NestedField> fieldsKnownTo(Schema earlier, Window window) {
    return window.schema().columns().stream()
        .filter(field -> earlier.findField(field.fieldId()) != null)
        .toList();
  }

  /** Whether the table has no rows of earlier windows when this one's arrive. */
  public static boolean startsEmpty(Window window) {
    return window.kind() == Window.Kind.FIRST || window.kind() == Window.Kind.RELOAD;
  }
}
