package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.NewColumns;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.formats.definition.SqliteTypes;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.text.TypeGuess;
import java.io.IOException;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Finds a new table's columns from its values, where there is no CREATE TABLE or only one of
 * SQLite. It reads every row.
 */
final class LiteralGuess {
  private final ReadContext context;
  private final ColumnUses uses;
  private final @Nullable SqlTable definition;
  private final Map<String, Column> columns = new LinkedHashMap<>();

  LiteralGuess(ReadContext context, @Nullable SqlTable definition) {
    this.context = context;
    this.uses = context.uses();
    this.definition = definition;
  }

  Guesses of(List<DumpInput> inputs) throws IOException {
    // One thread, so that columns come in the order in which they are first named.
    new InputReader<>(inputs, context.memory().withOneThread(), context.progress())
        .read("infer", () -> this::see);
    return new Guesses(
        definition == null
            ? columns.values().stream().map(Column::found).toList()
            : definition.stored().stream().map(column -> declared(column, definition)).toList(),
        true);
  }

  private FoundColumn declared(SqlColumn column, SqlTable table) {
    Column seen =
        columns.getOrDefault(ColumnNames.fold(column.name()), new Column(column.name(), false));
    if (seen.kinds.size() > 1
        && table.keys().stream().anyMatch(key -> key.columns().contains(column.name()))
        && !uses.isDeclared(column.name())) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "The key column %s has values of several kinds, such as 1 and '1', which would be equal in one type. If none are, give it a type with --table and --schema."
              .formatted(ValueText.quote(column.name())));
    }
    return new FoundColumn(
        column.name(),
        SqliteTypes.holding(column.lakeType(), seen.kinds, seen.fractions, seen.guess),
        FoundColumn.Basis.STATED,
        table.isRequired(column));
  }

  private void see(DumpInput input, Split block) {
    Tuples tuples = input.newTuples();
    tuples.reset(block);
    List<Column> targets = null;
    while (tuples.next()) {
      Tuple tuple = tuples.tuple();
      targets =
          targets != null
              ? targets
              : targets(tuples.insert(), tuple.size(), input.place(tuples.line()));
      for (int value = 0; tuple.size() == targets.size() && value < tuple.size(); value++) {
        targets.get(value).see(tuple, value);
      }
    }
  }

  private List<Column> targets(Insert insert, int size, String place) {
    int most = context.maxColumns();
    List<String> names =
        insert.columns() != null
            ? insert.columns()
            : definition != null
                ? definition.givenBy(size)
                : !columns.isEmpty()
                    ? List.copyOf(columns.keySet())
                    : NewColumns.unnamed(Math.min(size, most + 1), context.settings().shape());
    List<Column> targets =
        names.stream()
            .map(
                name ->
                    columns.computeIfAbsent(
                        ColumnNames.fold(name), folded -> new Column(name, insert.zone() != null)))
            .toList();
    if (columns.size() > most) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s: there are more columns than the limit of %d. Raise --max-columns."
              .formatted(place, most));
    }
    return targets;
  }

  private final class Column {
    private final String name;
    private final TypeGuess guess;
    private final Set<Literal> kinds = EnumSet.noneOf(Literal.class);
    private boolean fractions;

    Column(String name, boolean zoned) {
      this.name = name;
      // The zone of a script is that of its TIMESTAMP columns alone, and which those are is not
      // known.
      this.guess = !zoned && context.zone() != null ? TypeGuess.zoned() : new TypeGuess();
    }

    void see(Tuple tuple, int value) {
      Literal kind = tuple.kind(value);
      if (kind == Literal.NULL || kind == Literal.DEFAULT || kind == Literal.EXPRESSION) {
        return;
      }
      kinds.add(kind);
      for (int at = tuple.from(value); kind == Literal.NUMBER && at < tuple.to(value); at++) {
        fractions |= tuple.data()[at] == '.' || (tuple.data()[at] | 0x20) == 'e';
      }
      if (tuple.from(value) == tuple.to(value)) {
        guess.seeEmptyString();
      } else {
        guess.see(tuple.data(), tuple.from(value), tuple.to(value));
      }
    }

    FoundColumn found() {
      Type type = guess.type(uses.isInKey(name));
      if (kinds.contains(Literal.BYTES) || kinds.contains(Literal.DIGITS)) {
        type = Types.BinaryType.get();
      } else if (kinds.equals(Set.of(Literal.BOOLEAN))) {
        type = Types.BooleanType.get();
      } else if (!guess.isTime()
          && (kinds.isEmpty() || !Set.of(Literal.NUMBER, Literal.BOOLEAN).containsAll(kinds))) {
        // What is in quotes is text, even if it looks like a number.
        type = Types.StringType.get();
      }
      return new FoundColumn(
          name, type, kinds.isEmpty() ? FoundColumn.Basis.UNSEEN : FoundColumn.Basis.GUESSED);
    }
  }
}
