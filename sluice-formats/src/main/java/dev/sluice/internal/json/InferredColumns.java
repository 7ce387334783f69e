package dev.sluice.internal.json;

import dev.sluice.internal.columns.ColumnNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The columns of a table whose rows come with no schema. A column has the type that is known for
 * it, or else one that is guessed when it first has a value. After that only its structs can grow.
 */
public final class InferredColumns {
  private final JsonDialect dialect;
  private final JsonLimits limits;
  private final Set<String> ignored;
  private final Supplier<List<NestedField>> known;

  /** For the columns that have no type yet, by folded name. */
  private final Map<String, JsonGuess> guesses = new HashMap<>();

  private JsonColumns columns;

  public InferredColumns(
      JsonDialect dialect,
      JsonLimits limits,
      Set<String> ignored,
      Supplier<List<NestedField>> known) {
    this.dialect = dialect;
    this.limits = limits;
    this.ignored = ignored;
    this.known = known;
    this.columns = new JsonColumns(List.of(), List.of(), ignored);
  }

  /** Another object whenever the columns have changed. */
  public JsonColumns columns() {
    return columns;
  }

  /** Lets a row that is yet to come count toward the guesses. */
  public void observe(JsonObject row) {
    for (int member = 0; member < row.size(); member++) {
      String name = row.name(member);
      if (columns.find(name) < 0
          && !row.isNull(member)
          && !dialect.isStandIn(row.text(), row.start(member), row.end(member))) {
        if (guesses.size() >= limits.columns()) {
          guesses.clear();
        }
        guesses
            .computeIfAbsent(ColumnNames.fold(name), key -> new JsonGuess(dialect, limits))
            .see(row.text(), row.start(member), row.end(member));
      }
    }
  }

  /**
   * Adds the columns that a row shows for the first time.
   *
   * @param lookAhead called before a type is guessed, to {@link #observe} later rows
   */
  public void addFrom(JsonObject row, Runnable lookAhead) {
    List<NestedField> settled = known.get();
    ColumnNames settledNames = ColumnNames.of(settled);
    List<NestedField> fields = new ArrayList<>(columns.fields());
    Set<String> added = new HashSet<>();
    boolean looked = false;
    for (int member = 0; member < row.size(); member++) {
      String name = row.name(member);
      if (ignored.contains(ColumnNames.fold(name))
          || columns.find(name) >= 0
          || !added.add(ColumnNames.fold(name))) {
        continue;
      }
      int position = settledNames.find(name);
      if (position >= 0) {
        fields.add(
            NestedField.optional(0, settled.get(position).name(), settled.get(position).type()));
        continue;
      } else if (!looked) {
        looked = true;
        observe(row);
        lookAhead.run();
      }
      JsonGuess guess = guesses.remove(ColumnNames.fold(name));
      if (guess != null) {
        fields.add(NestedField.optional(0, name, guess.type()));
      }
    }
    replace(fields);
  }

  /** Gives the structs of a column the fields that a value needs. False if it needs none. */
  public boolean extend(int column, JsonObject row) {
    NestedField field = columns.fields().get(column);
    int member = columns.member(column);
    JsonGuess guess = new JsonGuess(dialect, limits);
    guess.see(row.text(), row.start(member), row.end(member));
    Type extended = guess.extend(field.type());
    if (extended.equals(field.type())) {
      return false;
    }
    List<NestedField> fields = new ArrayList<>(columns.fields());
    fields.set(column, NestedField.optional(0, field.name(), extended));
    replace(fields);
    return true;
  }

  private void replace(List<NestedField> fields) {
    List<String> names = fields.stream().map(NestedField::name).toList();
    Optional<String> unusable = JsonColumns.findUnusable(names);
    if (fields.size() > limits.columns()) {
      throw limits.tooWide();
    } else if (unusable.isPresent()) {
      throw JsonText.bad("the row has " + unusable.get());
    }
    columns =
        new JsonColumns(
            fields,
            fields.stream()
                .map(
                    field ->
                        JsonParsers.of(
                            field.type(), type -> dialect.parser(field.name(), type), limits))
                .toList(),
            ignored);
  }
}
