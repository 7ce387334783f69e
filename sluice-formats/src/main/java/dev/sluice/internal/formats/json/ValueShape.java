package dev.sluice.internal.formats.json;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.json.JsonKind;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.json.NumberGuess;
import dev.sluice.internal.text.TypeGuess;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * All that has been seen of the JSON values at one path, and so the type that holds them. The order
 * in which rows are seen, or shapes merged, makes no difference.
 */
final class ValueShape {
  private static final Type STRING = Types.StringType.get();
  private static final Comparator<ValueShape> FIRST_SEEN =
      Comparator.<ValueShape>comparingLong(shape -> shape.firstRow)
          .thenComparingInt(shape -> shape.firstOffset);

  /** What the shapes of one thread share. */
  static final class Survey {
    private final JsonLimits limits;
    private final boolean zoned;
    private final List<JsonObject> objects = new ArrayList<>();
    private long shapes;
    private long row;

    Survey(JsonLimits limits, boolean zoned) {
      this.limits = limits;
      this.zoned = zoned;
    }

    void startRow(long id) {
      row = id;
    }

    private JsonObject objectAt(int depth) {
      while (objects.size() <= depth) {
        objects.add(new JsonObject(limits));
      }
      return objects.get(depth);
    }
  }

  private final Survey survey;
  private final Set<JsonKind> kinds = EnumSet.noneOf(JsonKind.class);
  private final NumberGuess numbers = new NumberGuess();

  /** By folded name. */
  private final Map<String, ValueShape> fields = new HashMap<>();

  private @Nullable TypeGuess times;
  private @Nullable ValueShape elements;

  /** Takes the place of the fields, once the objects are known to be maps. */
  private @Nullable ValueShape values;

  private String name = "";
  private long firstRow = Long.MAX_VALUE;
  private int firstOffset;

  ValueShape(Survey survey) {
    // Fields that turn out to be a map's keys count too, hence the margin.
    if (++survey.shapes > 3L * survey.limits.columns() + 2 * JsonKind.MOST_FIELDS) {
      throw survey.limits.tooWide();
    }
    this.survey = survey;
  }

  /** The shape of a member, which is first made if need be. */
  ValueShape field(String written) {
    return fields.computeIfAbsent(ColumnNames.fold(written), key -> new ValueShape(survey));
  }

  /** Notes how the member is named, and where, if this is the first time that it is. */
  void seeName(JsonObject object, int member) {
    if (survey.row < firstRow) {
      name = object.name(member);
      firstRow = survey.row;
      firstOffset = object.start(member);
    }
  }

  void see(byte[] text, int from, int to, int depth) {
    switch (text[from]) {
      case 'n' -> {}
      case 't', 'f' -> kinds.add(JsonKind.BOOLEAN);
      case '"' -> seeString(text, from, to);
      case '[' -> {
        kinds.add(JsonKind.LIST);
        ValueShape each = elements();
        JsonText.allElements(
            text,
            from,
            (start, end) -> {
              each.see(text, start, end, depth);
              return true;
            });
      }
      case '{' -> seeObject(text, from, depth);
      default -> {
        kinds.add(JsonKind.NUMBER);
        numbers.see(text, from, to);
      }
    }
  }

  /** Takes a value only if it is a date or a timestamp. */
  void seeIfTime(byte[] text, int from, int to) {
    if (text[from] == '"' && to - from > 2) {
      times().seeIfTime(text, from + 1, to - 1);
      if (!times().isEmpty()) {
        kinds.add(JsonKind.STRING);
      }
    }
  }

  private void seeString(byte[] text, int from, int to) {
    kinds.add(JsonKind.ofString(text, from, to));
    if (to - from == 2) {
      times().seeEmptyString();
    } else {
      times().see(text, from + 1, to - 1);
    }
  }

  private void seeObject(byte[] text, int open, int depth) {
    kinds.add(JsonKind.OBJECT);
    JsonObject object = survey.objectAt(depth);
    object.read(text, open);
    Set<String> names = new HashSet<>();
    for (int member = 0; member < object.size(); member++) {
      ValueShape shape = values;
      if (shape == null) {
        String written = object.name(member);
        shape = field(written);
        shape.seeName(object, member);
        if (written.isEmpty()
            || !names.add(ColumnNames.fold(written))
            || fields.size() > JsonKind.MOST_FIELDS) {
          shape = becomeMap();
        }
      }
      shape.see(text, object.start(member), object.end(member), depth + 1);
    }
  }

  private TypeGuess times() {
    if (times == null) {
      times = survey.zoned ? TypeGuess.zoned() : new TypeGuess();
    }
    return times;
  }

  private ValueShape elements() {
    if (elements == null) {
      elements = new ValueShape(survey);
    }
    return elements;
  }

  private ValueShape becomeMap() {
    ValueShape all = values == null ? new ValueShape(survey) : values;
    values = all;
    fields.values().forEach(all::merge);
    fields.clear();
    return all;
  }

  void merge(ValueShape other) {
    if (FIRST_SEEN.compare(other, this) < 0) {
      name = other.name;
      firstRow = other.firstRow;
      firstOffset = other.firstOffset;
    }
    kinds.addAll(other.kinds);
    numbers.merge(other.numbers);
    if (other.times != null) {
      times().merge(other.times);
    }
    if (other.elements != null) {
      elements().merge(other.elements);
    }
    if (other.values != null) {
      becomeMap().merge(other.values);
    }
    for (ValueShape field : other.fields.values()) {
      (values != null ? values : field(field.name)).merge(field);
    }
    // A row is no object in this sense: it has columns, however many.
    if (fields.size() > JsonKind.MOST_FIELDS && kinds.contains(JsonKind.OBJECT)) {
      becomeMap();
    }
  }

  String name() {
    return name;
  }

  /** Whether only nulls have been seen. */
  boolean isEmpty() {
    return kinds.isEmpty();
  }

  /** In order of first appearance. */
  List<ValueShape> fields() {
    return fields.values().stream().sorted(FIRST_SEEN).toList();
  }

  /**
   * Values of mixed kinds are kept as JSON text. Parts that only nulls were seen of get the given
   * type.
   */
  Type type(Type unseen) {
    if (kinds.equals(EnumSet.of(JsonKind.NUMBER, JsonKind.NOT_FINITE)) && numbers.fitsDouble()) {
      return Types.DoubleType.get();
    } else if (kinds.size() != 1) {
      return isEmpty() ? unseen : STRING;
    }
    return switch (kinds.iterator().next()) {
      case BOOLEAN -> Types.BooleanType.get();
      case NUMBER -> numbers.exactType();
      case NOT_FINITE -> STRING;
      case STRING -> times().isTime() ? times().type() : STRING;
      case LIST -> Types.ListType.ofOptional(0, elements().type(unseen));
      case OBJECT -> objectType(unseen);
    };
  }

  private Type objectType(Type unseen) {
    if (values != null
        || fields.isEmpty()
        || ColumnNames.findUnusable(fields().stream().map(ValueShape::name).toList()).isPresent()) {
      ValueShape all = new ValueShape(new Survey(survey.limits, survey.zoned));
      Stream.concat(Stream.ofNullable(values), fields.values().stream()).forEach(all::merge);
      return Types.MapType.ofOptional(0, 0, STRING, all.type(unseen));
    }
    return Types.StructType.of(
        fields().stream()
            .map(field -> NestedField.optional(0, field.name, field.type(unseen)))
            .toList());
  }
}
