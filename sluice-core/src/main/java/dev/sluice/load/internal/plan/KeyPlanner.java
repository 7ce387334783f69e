package dev.sluice.load.internal.plan;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.internal.formats.DeclaredKey;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.TableKeys;
import dev.sluice.internal.row.KeyForm;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Works out a table's keys for a load. */
final class KeyPlanner {
  /** A key's number takes one byte in the sorter. */
  private static final int MOST = 256;

  private static final String DECLARED = "A key of the CREATE TABLE";
  private static final Set<Type.TypeID> FORMED = Set.of(Type.TypeID.STRING, Type.TypeID.BINARY);

  private KeyPlanner() {}

  /**
   * The known keys, those that the user names, and those that are declared. Naming another primary
   * key is refused. Another that is declared becomes a unique key.
   */
  static TableKeys extend(TableKeys known, LoadSettings settings, Schema schema) {
    List<Integer> primary = known.primary();
    ReadSettings.Shape shape = settings.shape();
    List<Integer> named = ids(shape.key(), schema, "--key");
    if (!primary.isEmpty() && !named.isEmpty() && !Set.copyOf(named).equals(Set.copyOf(primary))) {
      throw new SluiceException(
          ErrorCode.TABLE_MISMATCH,
          "--key is %s, but the table's key is %s. Leave --key out, or load into a new table."
              .formatted(shape.key(), primary.stream().map(schema::findColumnName).toList()));
    }
    List<Integer> key = primary.isEmpty() ? ids(settings.primaryKey(), schema, DECLARED) : primary;
    List<List<Integer>> others = new ArrayList<>(known.unique());
    shape.uniqueKeys().forEach(columns -> others.add(ids(columns, schema, "--unique")));
    List<TableKeys.Part> parts = new ArrayList<>(known.partial());
    for (DeclaredKey declared : settings.declaredKeys()) {
      List<Integer> ids = ids(declared.columns(), schema, DECLARED);
      Set<Integer> members = new TreeSet<>(ids);
      others.add(ids);
      parts.removeIf(part -> part.key().equals(members));
      for (int at = 0; at < ids.size(); at++) {
        KeyForm form = declared.forms().get(at);
        if (!form.equals(KeyForm.WHOLE) && FORMED.contains(schema.findType(ids.get(at)).typeId())) {
          parts.add(new TableKeys.Part(members, ids.get(at), form.prefix(), form.padding()));
        }
      }
    }
    Set<Set<Integer>> seen = new HashSet<>(Set.of(Set.copyOf(key)));
    others.removeIf(other -> !seen.add(Set.copyOf(other)));
    if (others.size() >= MOST) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT, "A table can have at most " + (MOST - 1) + " unique keys.");
    }
    return new TableKeys(key, List.copyOf(others), List.copyOf(parts));
  }

  private static List<Integer> ids(List<String> columns, Schema schema, String option) {
    ColumnNames names = ColumnNames.of(schema);
    List<NestedField> fields =
        columns.stream().map(name -> schema.columns().get(names.require(name, option))).toList();
    fields.forEach(field -> checkFlat(field.name(), field.type(), option));
    return fields.stream().map(NestedField::fieldId).distinct().toList();
  }

  static void checkFlat(String column, Type type, String option) {
    if (!type.isPrimitiveType()) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "%s names the column %s, which is %s. A key needs columns that are not nested."
              .formatted(option, ValueText.quote(column), CommonTypes.describe(type)));
    }
  }
}
