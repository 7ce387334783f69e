package dev.sluice.internal.json;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.text.TypeGuess;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A type that holds every JSON value seen so far. Whole numbers are longs and others are doubles,
 * unless that would change one: then they are decimals. Values of mixed kinds are JSON text.
 */
final class JsonGuess {
  private static final Type STRING = Types.StringType.get();

  private final JsonDialect dialect;
  private final JsonLimits limits;
  private final Set<JsonKind> kinds = EnumSet.noneOf(JsonKind.class);

  private final Map<String, JsonGuess> fields = new LinkedHashMap<>();
  private @Nullable TypeGuess times;
  private @Nullable JsonGuess elements;
  private boolean manyNames;
  private final NumberGuess numbers = new NumberGuess();

  JsonGuess(JsonDialect dialect, JsonLimits limits) {
    this.dialect = dialect;
    this.limits = limits;
    this.times = dialect.guessTimes();
  }

  void see(byte[] text, int from, int to) {
    switch (text[from]) {
      case 'n' -> {}
      case 't', 'f' -> kinds.add(JsonKind.BOOLEAN);
      case '"' -> seeString(text, from, to);
      case '[' -> seeList(text, from);
      case '{' -> seeObject(text, from);
      default -> seeNumber(text, from, to);
    }
  }

  private void seeString(byte[] text, int from, int to) {
    kinds.add(JsonKind.ofString(text, from, to));
    if (to - from == 2) {
      times = null;
    } else if (times != null) {
      times.see(text, from + 1, to - 1);
    }
  }

  private void seeList(byte[] text, int open) {
    kinds.add(JsonKind.LIST);
    JsonGuess each = elements == null ? new JsonGuess(dialect, limits) : elements;
    elements = each;
    JsonText.allElements(
        text,
        open,
        (from, to) -> {
          each.see(text, from, to);
          return true;
        });
  }

  private void seeObject(byte[] text, int open) {
    JsonObject object = new JsonObject(limits);
    object.read(text, open);
    if (dialect.isText(object)) {
      kinds.add(JsonKind.STRING);
      times = null;
      return;
    }
    kinds.add(JsonKind.OBJECT);
    for (int member = 0; member < object.size() && !manyNames; member++) {
      fields
          .computeIfAbsent(object.name(member), name -> new JsonGuess(dialect, limits))
          .see(text, object.start(member), object.end(member));
      manyNames = fields.size() > JsonKind.MOST_FIELDS;
    }
  }

  private void seeNumber(byte[] text, int from, int to) {
    kinds.add(JsonKind.NUMBER);
    numbers.see(text, from, to);
  }

  /** Whether only nulls have been seen. */
  boolean isEmpty() {
    return kinds.isEmpty();
  }

  Type type() {
    if (kinds.equals(EnumSet.of(JsonKind.NUMBER, JsonKind.NOT_FINITE)) && numbers.fitsDouble()) {
      return Types.DoubleType.get();
    } else if (kinds.size() != 1) {
      return STRING;
    }
    return switch (kinds.iterator().next()) {
      case BOOLEAN -> Types.BooleanType.get();
      case NUMBER -> numbers.openType();
      case NOT_FINITE -> STRING;
      case STRING -> times != null && times.isTime() ? times.type() : STRING;
      case LIST -> Types.ListType.ofOptional(0, requireNonNull(elements).type());
      case OBJECT -> objectType();
    };
  }

  private Type objectType() {
    List<NestedField> typed = newFields(new ColumnNames(List.of()));
    boolean usable =
        fields.keySet().stream().map(ColumnNames::fold).distinct().count() == fields.size()
            && !fields.containsKey("")
            && ColumnNames.findUnusable(fields.keySet()).isEmpty();
    return manyNames || typed.isEmpty() || !usable
        ? Types.MapType.ofOptional(0, 0, STRING, STRING)
        : Types.StructType.of(typed);
  }

  private List<NestedField> newFields(ColumnNames known) {
    return fields.entrySet().stream()
        .filter(
            field ->
                !field.getValue().isEmpty()
                    && !field.getKey().isEmpty()
                    && known.find(field.getKey()) < 0)
        .map(field -> NestedField.optional(0, field.getKey(), field.getValue().type()))
        .toList();
  }

  /** The type, with the fields that its structs lack. */
  Type extend(Type type) {
    if (type.isListType() && elements != null) {
      Type element = elements.extend(type.asListType().elementType());
      return element.equals(type.asListType().elementType())
          ? type
          : Types.ListType.ofOptional(0, element);
    } else if (!type.isStructType()) {
      return type;
    }
    List<NestedField> extended = new ArrayList<>();
    for (NestedField field : type.asStructType().fields()) {
      JsonGuess guess = fields.get(field.name());
      extended.add(
          guess == null
              ? field
              : NestedField.from(field).ofType(guess.extend(field.type())).build());
    }
    extended.addAll(newFields(ColumnNames.of(extended)));
    return extended.size() > limits.columns() ? type : Types.StructType.of(extended);
  }
}
