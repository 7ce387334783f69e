package dev.sluice.internal.formats.definition;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.formats.DeclaredKey;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlKey;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.row.KeyForm;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;

/** The keys of a CREATE TABLE, as a load compares them. */
public final class DefinedKeys {
  private DefinedKeys() {}

  /** Those whose parts are all stored columns. Text is compared by its characters. */
  public static List<DeclaredKey> of(SqlTable table, String name) {
    Map<Map<String, KeyForm>, DeclaredKey> keys = new LinkedHashMap<>();
    for (SqlKey key :
        table.keys().stream()
            .filter(table::isStored)
            .sorted(Comparator.comparing(each -> !each.primary()))
            .toList()) {
      Map<String, KeyForm> forms = new LinkedHashMap<>();
      for (SqlKey.Part part : key.parts()) {
        SqlColumn column = table.column(part.column()).orElseThrow();
        forms.put(column.name(), new KeyForm(part.prefix(), padding(column)));
      }
      if (keys.keySet().stream()
          .anyMatch(other -> other.keySet().equals(forms.keySet()) && !other.equals(forms))) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "%s has two keys on different prefixes of %s. Remove one of them."
                .formatted(name, new ColumnNames(key.columns())));
      }
      keys.putIfAbsent(
          forms,
          new DeclaredKey(key.primary(), List.copyOf(forms.keySet()), List.copyOf(forms.values())));
    }
    return List.copyOf(keys.values());
  }

  private static int padding(SqlColumn column) {
    String type = column.type().name();
    if (column.lakeType() instanceof Types.BinaryType) {
      return type.equals("binary") || type.equals("char") ? 0 : KeyForm.NO_PADDING;
    }
    return column.isText()
            && (type.equals("char") || (column.collation().isExact() && column.collation().pads()))
        ? ' '
        : KeyForm.NO_PADDING;
  }

  /** The columns of keys in which different characters may be equal, as a and A are. */
  public static List<SqlColumn> collated(SqlTable table) {
    return withCollatedColumns(table).stream()
        .flatMap(key -> collated(table, key))
        .distinct()
        .toList();
  }

  /** The keys that have such a column. */
  public static List<SqlKey> withCollatedColumns(SqlTable table) {
    return table.keys().stream()
        .filter(key -> table.isStored(key) && collated(table, key).findAny().isPresent())
        .toList();
  }

  private static Stream<SqlColumn> collated(SqlTable table, SqlKey key) {
    return key.columns().stream()
        .map(name -> table.column(name).orElseThrow())
        .filter(column -> column.isText() && !column.collation().isExact());
  }
}
