package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Definition;
import dev.sluice.cells.ValueText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A table as the catalog shows it.
 *
 * @param lakeTable its name in the lake, by levels
 * @param hiddenColumns whether the log's rows end with columns that only an index uses
 */
public record MySqlTable(
    String id,
    String name,
    List<String> lakeTable,
    List<Column> columns,
    List<String> key,
    boolean keyIsPrimary,
    List<Cascade> cascades,
    boolean hiddenColumns,
    boolean zeroDatesAsNull)
    implements Definition<MySqlTable> {

  @Override
  public TableIdentifier lakeName() {
    return TableIdentifier.of(lakeTable.toArray(String[]::new));
  }

  /**
   * Only the key is required: a change in the log may be from before a column was made NOT NULL.
   */
  @Override
  public Schema schema() {
    List<Types.NestedField> fields = new ArrayList<>();
    for (Column column : columns) {
      Types.NestedField field =
          Types.NestedField.optional(fields.size() + 1, column.name(), column.type().lakeType());
      fields.add(key.contains(column.name()) ? field.asRequired() : field);
    }
    return new Schema(fields);
  }

  Optional<Column> column(String wanted) {
    return columns.stream().filter(column -> column.name().equals(wanted)).findFirst();
  }

  @Override
  public boolean identifiesBy(String column) {
    return true;
  }

  @Override
  public Optional<String> silentChangeSince(MySqlTable earlier) {
    if (!key.equals(earlier.key)) {
      return Optional.of("its key has changed");
    } else if (!cascades.equals(earlier.cascades)) {
      return Optional.of("the foreign keys that change its rows have changed");
    }
    boolean lostOne = earlier.columns.stream().anyMatch(column -> column(column.name()).isEmpty());
    for (Column now : columns) {
      Column old = earlier.column(now.name()).orElse(null);
      String shown = "the column " + ValueText.quote(now.name());
      if (old == null && (now.filled() || !now.nullable() || !now.expression().isEmpty())) {
        return Optional.of(shown + " was added with a value for every row");
      } else if (old == null && lostOne) {
        return Optional.of(shown + " may be another under a new name");
      } else if (old != null && !keepsValues(old, now)) {
        return Optional.of(shown + " was changed in a way that can alter values");
      }
    }
    return Optional.empty();
  }

  /** The collation of a key gives the order that a copy's cursor counts on. */
  private boolean keepsValues(Column old, Column now) {
    return old.type().widensTo(now.type())
        && old.charset().equals(now.charset())
        && old.expression().equals(now.expression())
        && (now.nullable() || !old.nullable())
        && (!key.contains(now.name()) || old.collation().equals(now.collation()));
  }

  @Override
  public Object convert(int column, Type type, Object value) {
    return LakeValues.convert(columns.get(column), type, value);
  }
}
