package dev.sluice.internal.json;

import dev.sluice.SluiceException;
import dev.sluice.connector.ColumnNames;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The columns of a stream whose rows come with no schema. A column has the type that is known for
 * it, or else one that is guessed when it first has a value. After that only its structs can grow.
 */
public final class InferredColumns {
  private final JsonDialect dialect;
  private final JsonLimits limits;
  private final Set<String> ignored;
  private final Supplier<List<NestedField>> known;

  /** The names of all members that were observed, and the values of those with no column yet. */
  private MemberShapes shapes;

  private long rowsObserved;
  private JsonColumns columns;

  /**
   * Starts with no columns.
   *
   * @param ignored the folded names of members that are no columns
   * @param known the columns whose types are not to be guessed
   */
  public InferredColumns(
      JsonDialect dialect,
      JsonLimits limits,
      Set<String> ignored,
      Supplier<List<NestedField>> known) {
    this.dialect = dialect;
    this.limits = limits;
    this.ignored = ignored;
    this.known = known;
    this.shapes = new MemberShapes(dialect, limits);
    this.columns = new JsonColumns(List.of(), List.of(), ignored);
  }

  /** Another object whenever the columns have changed. */
  public JsonColumns columns() {
    return columns;
  }

  /** Lets a row that is yet to come count toward the guesses. */
  public void observe(JsonObject row) {
    try {
      see(row, ++rowsObserved);
    } catch (SluiceException tooWide) {
      // The limit is for the columns that are taken, and not for those that were only seen.
      shapes = new MemberShapes(dialect, limits);
    }
  }

  private void see(JsonObject row, long id) {
    shapes.startRow(id);
    for (int member = 0; member < row.size(); member++) {
      ValueShape shape = shapes.shapeOf(row, member);
      if (!columns.names().hasExactly(row.name(member)) && !dialect.isStandIn(row, member)) {
        shape.see(row.text(), row.start(member), row.end(member));
      }
    }
  }

  /**
   * Adds the columns that a row shows for the first time.
   *
   * @param lookAhead called before a type is guessed, to {@link #observe} later rows
   */
  public void addFrom(JsonObject row, Runnable lookAhead) {
    List<NestedField> fields = new ArrayList<>(columns.fields());
    List<NestedField> settled = known.get();
    Map<String, List<NestedField>> settledByMember =
        settled.stream().collect(Collectors.groupingBy(InferredColumns::foldedMember));
    MemberNames settledNames = new MemberNames(settled);
    Set<String> present = new HashSet<>();
    fields.forEach(field -> present.add(field.name()));
    Set<String> shown = new HashSet<>();
    for (int member = 0; member < row.size(); member++) {
      String name = row.name(member);
      int position = settledNames.find(name);
      if (!ignored.contains(ColumnNames.fold(name))) {
        shown.add(ColumnNames.fold(name));
        if (position >= 0 && columns.find(name) < 0) {
          settledByMember.getOrDefault(foldedMember(settled.get(position)), List.of()).stream()
              .filter(field -> present.add(field.name()))
              .map(field -> NestedField.optional(0, field.name(), field.type(), field.doc()))
              .forEach(fields::add);
        }
      }
    }
    if (new JsonColumns(fields, List.of(), ignored).bind(row) >= 0) {
      lookAhead.run();
      // It comes before all that were observed.
      see(row, - ++rowsObserved);
      List<NestedField> held =
          Stream.concat(
                  fields.stream(),
                  settled.stream().filter(field -> !present.contains(field.name())))
              .toList();
      shapes.fieldsBeside(held, ValueShape.Extent.STREAM).stream()
          .filter(field -> shown.contains(foldedMember(field)))
          .forEach(fields::add);
    }
    replace(inOrderOf(row, fields));
  }

  /** The columns so far keep their places, and the new ones follow as the row has them. */
  private List<NestedField> inOrderOf(JsonObject row, List<NestedField> fields) {
    MemberNames names = new MemberNames(fields);
    return IntStream.concat(
            IntStream.range(0, columns.fields().size()),
            IntStream.concat(
                IntStream.range(0, row.size()).map(member -> names.find(row.name(member))),
                IntStream.range(0, fields.size())))
        .filter(position -> position >= 0)
        .distinct()
        .mapToObj(fields::get)
        .toList();
  }

  private static String foldedMember(NestedField field) {
    return ColumnNames.fold(FieldComments.member(field));
  }

  /** Gives the structs of a column the fields that a value needs. False if it needs none. */
  public boolean extend(int column, JsonObject row) {
    NestedField field = columns.fields().get(column);
    int member = columns.member(column);
    ValueShape shape = new ValueShape(new ValueShape.Survey(dialect, limits));
    shape.see(row.text(), row.start(member), row.end(member));
    Type extended = shape.extend(field.type());
    if (extended.equals(field.type())) {
      return false;
    }
    List<NestedField> fields = new ArrayList<>(columns.fields());
    fields.set(column, NestedField.optional(0, field.name(), extended, field.doc()));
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
    columns = parsersOf(fields);
  }

  /** New parsers for such columns. Any thread may ask for its own. */
  public JsonColumns parsersOf(List<NestedField> fields) {
    return new JsonColumns(
        fields,
        fields.stream()
            .map(
                field ->
                    JsonParsers.of(
                        field.type(),
                        FieldComments.isMixed(field),
                        type -> dialect.parser(field.name(), type),
                        limits))
            .toList(),
        ignored);
  }
}
