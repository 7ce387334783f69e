package dev.sluice.testkit.lake;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Changes a table's schema and partitioning at random. Each method says what it did. */
final class RandomEvolution {
  private static final int MOST_COLUMNS = 14;
  private static final List<Type> NEW_TYPES =
      List.of(
          Types.StringType.get(),
          Types.IntegerType.get(),
          Types.DecimalType.of(7, 3),
          Types.DateType.get());

  /** Iceberg's own reader cannot do without a partition source or an equality column. */
  private static final Set<String> KEPT =
      Set.of(RandomRows.KEY, RandomRows.REGION, RandomRows.QUANTITY, RandomRows.DAY);

  private final Table table;
  private final Random random;
  private final Deque<String> droppedNames = new ArrayDeque<>();
  private int names;

  RandomEvolution(Table table, Random random) {
    this.table = table;
    this.random = random;
  }

  /** May reuse the name of a dropped column, which makes a new column all the same. */
  Optional<String> addColumn() {
    if (table.schema().columns().size() >= MOST_COLUMNS) {
      return Optional.empty();
    }
    String name =
        !droppedNames.isEmpty() && random.nextBoolean() ? droppedNames.pop() : "added_" + ++names;
    Type type = NEW_TYPES.get(random.nextInt(NEW_TYPES.size()));
    table.updateSchema().addColumn(name, type).commit();
    return Optional.of("add column " + name + " " + type);
  }

  Optional<String> renameColumn() {
    return anyColumn(column -> !KEPT.contains(column.name()))
        .map(
            column -> {
              String name = "renamed_" + ++names;
              table.updateSchema().renameColumn(column.name(), name).commit();
              return "rename column " + column.name() + " to " + name;
            });
  }

  Optional<String> dropColumn() {
    return anyColumn(column -> !KEPT.contains(column.name()))
        .map(
            column -> {
              table.updateSchema().deleteColumn(column.name()).commit();
              droppedNames.push(column.name());
              return "drop column " + column.name();
            });
  }

  Optional<String> widenColumn() {
    return anyColumn(column -> wider(column.type()).isPresent())
        .map(
            column -> {
              Type.PrimitiveType wider = wider(column.type()).orElseThrow();
              table.updateSchema().updateColumn(column.name(), wider).commit();
              return "widen column " + column.name() + " to " + wider;
            });
  }

  private static Optional<Type.PrimitiveType> wider(Type type) {
    if (type instanceof Types.DecimalType decimal && decimal.precision() < 25) {
      return Optional.of(Types.DecimalType.of(decimal.precision() + 7, decimal.scale()));
    }
    return type instanceof Types.IntegerType ? Optional.of(Types.LongType.get()) : Optional.empty();
  }

  /** Replaces the partition field with another, or with none. */
  Optional<String> repartition() {
    List<PartitionField> old = table.spec().fields();
    List<UnboundTerm<?>> terms =
        List.of(
            Expressions.ref(RandomRows.REGION),
            Expressions.bucket(RandomRows.KEY, 3),
            Expressions.month(RandomRows.DAY));
    UnboundTerm<?> term = terms.get(random.nextInt(terms.size()));
    int source = table.schema().findField(term.ref().name()).fieldId();
    UpdatePartitionSpec update = table.updateSpec();
    old.forEach(field -> update.removeField(field.name()));
    if (old.stream().noneMatch(field -> field.sourceId() == source)) {
      update.addField(term);
    }
    update.commit();
    return Optional.of("partition by " + table.spec().fields());
  }

  private Optional<NestedField> anyColumn(Predicate<NestedField> wanted) {
    List<NestedField> columns = table.schema().columns().stream().filter(wanted).toList();
    return columns.isEmpty()
        ? Optional.empty()
        : Optional.of(columns.get(random.nextInt(columns.size())));
  }
}
