package dev.sluice.internal.mysql;

import dev.sluice.connector.ColumnNames;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a CREATE TABLE says of a table's rows.
 *
 * @param firstNumber the next value of its AUTO_INCREMENT column
 * @param engine in lower case, and empty if it is not stated
 */
public record SqlTable(
    List<SqlColumn> columns, List<SqlKey> keys, long firstNumber, String engine) {
  /** The columns that hold values of their own. */
  public List<SqlColumn> stored() {
    return columns.stream().filter(column -> !column.generated()).toList();
  }

  /**
   * The columns that a row of so many values gives, where its INSERT names none. Servers want a
   * value for each generated column, and some dumps leave them out.
   */
  public List<String> givenBy(int values) {
    List<SqlColumn> visible = columns.stream().filter(column -> !column.invisible()).toList();
    return Stream.of(visible, stored(), columns)
        .filter(each -> each.size() == values)
        .findFirst()
        .orElse(visible)
        .stream()
        .map(SqlColumn::name)
        .toList();
  }

  public Optional<SqlColumn> column(String name) {
    return columns.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .or(
            () ->
                columns.stream()
                    .filter(column -> column.name().equalsIgnoreCase(name))
                    .findFirst());
  }

  /** The columns by their names in {@link ColumnNames#fold}. */
  public Map<String, SqlColumn> byName() {
    return columns.stream()
        .collect(
            Collectors.toMap(
                column -> ColumnNames.fold(column.name()),
                column -> column,
                (first, second) -> first));
  }

  /** Whether all of the key's parts are columns that rows give. */
  public boolean isStored(SqlKey key) {
    return !key.parts().isEmpty()
        && key.columns().stream()
            .allMatch(name -> column(name).filter(column -> !column.generated()).isPresent());
  }

  public boolean isRequired(SqlColumn column) {
    return !column.nullable() || isInPrimaryKey(column);
  }

  private boolean isInPrimaryKey(SqlColumn column) {
    return keys.stream()
        .filter(SqlKey::primary)
        .flatMap(key -> key.columns().stream())
        .anyMatch(column.name()::equalsIgnoreCase);
  }

  public SqlTable with(SqlKey key) {
    return new SqlTable(
        columns, Stream.concat(keys.stream(), Stream.of(key)).toList(), firstNumber, engine);
  }

  /** The table in a database with this collation. */
  public SqlTable within(Collation outer) {
    return new SqlTable(
        columns.stream().map(column -> column.with(column.collation().within(outer))).toList(),
        keys,
        firstNumber,
        engine);
  }
}
