package dev.sluice.mysql.internal.load;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.DeclaredKey;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.definition.DefinedKeys;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.plan.TablePlanner;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The server's table as a load sees it: its stored columns, in cells of these types, and its keys.
 */
record TargetTable(
    ServerTable table,
    SqlTable definition,
    List<SqlColumn> columns,
    List<Type> types,
    List<DeclaredKey> keys) {
  /**
   * Refuses a table whose duplicates cannot be found, and options that the table decides.
   *
   * @param takesBooleans whether the input may have true and false, where a dump has numbers
   */
  static TargetTable read(ServerTable table, ReadSettings.Shape shape, boolean takesBooleans)
      throws IOException {
    if (!shape.key().isEmpty()
        || !shape.uniqueKeys().isEmpty()
        || !shape.partitionBy().isEmpty()
        || shape.formatVersion() != null) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "The server's table has its own keys and layout. Leave out --key, --unique,"
              + " --partition-by and --format-version.");
    }
    SqlTable definition =
        table
            .definition()
            .orElseThrow(
                () ->
                    new SluiceException(
                        ErrorCode.TABLE_NOT_FOUND,
                        "The server has no table "
                            + table
                            + ". Create it there, with the keys that are to count."));
    if (!definition.keys().stream().allMatch(definition::isStored)) {
      throw table.refusal(
          "has a unique key on a generated column or an expression, so its duplicates cannot be"
              + " found beforehand. Load into a table without it");
    }
    List<Type> types = new ArrayList<>();
    for (SqlColumn column : definition.stored()) {
      Type own = SqlText.cellType(column);
      Optional<Type> declared = new ColumnUses(shape).declaredType(column.name());
      if (column.type().family() == SqlType.Family.UNKNOWN) {
        throw table.refusal(
            "has the column %s of type %s, which Sluice does not know. Load into a table without it"
                .formatted(ValueText.quote(column.name()), column.type()));
      } else if (column.type().family() == SqlType.Family.INET
          && definition.keys().stream().anyMatch(key -> key.columns().contains(column.name()))) {
        throw table.refusal(
            "has the address %s in a unique key, and only the server can tell which spellings are equal. Load into a table without that key"
                .formatted(ValueText.quote(column.name())));
      } else if (declared
          .filter(
              type ->
                  !type.equals(own) && !(column.isBoolean() && type instanceof Types.BooleanType))
          .isPresent()) {
        throw table.refusal(
            "takes %s in the column %s. Leave it out of --schema"
                .formatted(own, ValueText.quote(column.name())));
      }
      types.add(
          declared.orElse(
              column.isBoolean() && takesBooleans && !column.numbered()
                  ? Types.BooleanType.get()
                  : own));
    }
    return new TargetTable(
        table,
        definition,
        definition.stored(),
        types,
        DefinedKeys.of(definition, table.toString()));
  }

  /** It has no keys: the server's are compared by {@link ServerKeys}. */
  TablePlan plan(LoadSettings settings) {
    return TablePlanner.forNewTable(
        settings,
        IntStream.range(0, columns.size())
            .mapToObj(
                at ->
                    new FoundColumn(
                        columns.get(at).name(),
                        types.get(at),
                        FoundColumn.Basis.STATED,
                        definition.isRequired(columns.get(at))))
            .toList());
  }

  /** Whether some key covers every row, so that loading a row again cannot double it. */
  boolean identifiesRows() {
    return keys.stream()
        .anyMatch(
            key ->
                key.columns().stream()
                    .map(name -> columns.get(position(name)))
                    .allMatch(column -> definition.isRequired(column)));
  }

  int position(String column) {
    return columns.stream().map(SqlColumn::name).toList().indexOf(column);
  }

  MySqlConnection connection() {
    return table.connection();
  }
}
