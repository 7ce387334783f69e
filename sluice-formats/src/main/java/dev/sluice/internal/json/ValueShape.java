package dev.sluice.internal.json;

import dev.sluice.cells.Buffer;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.text.TypeGuess;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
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
public final class ValueShape {
  private static final Type STRING = Types.StringType.get();
  private static final Set<Kind> STRINGS = EnumSet.of(Kind.STRING, Kind.NOT_FINITE);

  /** Objects with more names than this between them are taken for maps. */
  private static final int MOST_FIELDS = 500;

  /** What a value other than null is. */
  private enum Kind {
    BOOLEAN,
    NUMBER,
    STRING,
    /** A string that a writer puts where a number is not finite. */
    NOT_FINITE,
    LIST,
    OBJECT
  }

  /** How much of the input has been seen. */
  public enum Extent {
    /** A part with no value is a string. */
    EVERYTHING,
    /** A part with no value has the type {@code unknown}, and so refuses the first that comes. */
    SAMPLE,
    /**
     * The start of a stream, whose types cannot be guessed again. A member with no value is left
     * out until it has one, and fractions are as {@link TypeGuess#typeSoFar} has them.
     */
    STREAM
  }

  /** What the shapes of one thread share. */
  static final class Survey {
    final JsonDialect dialect;
    final JsonLimits limits;
    private final List<JsonObject> objects = new ArrayList<>();
    private long shapes;
    long row;

    Survey(JsonDialect dialect, JsonLimits limits) {
      this.dialect = dialect;
      this.limits = limits;
    }

    private JsonObject objectAt(int depth) {
      while (objects.size() <= depth) {
        objects.add(new JsonObject(limits));
      }
      return objects.get(depth);
    }
  }

  private final Survey survey;
  private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
  private final TypeGuess numbers = new TypeGuess();
  private final @Nullable TypeGuess times;
  private @Nullable ValueShape elements;
  private @Nullable MemberShapes members;

  /** Takes the place of the members, once the objects are known to be maps. */
  private @Nullable ValueShape values;

  ValueShape(Survey survey) {
    // Members that turn out to be a map's keys count too, hence the margin.
    if (++survey.shapes > 3L * survey.limits.columns() + 2 * MOST_FIELDS) {
      throw survey.limits.tooWide();
    }
    this.survey = survey;
    this.times = survey.dialect.guessTimes();
  }

  /** One for all of these shapes, which are left as they are. */
  static ValueShape union(Survey survey, Stream<ValueShape> shapes) {
    ValueShape all = new ValueShape(new Survey(survey.dialect, survey.limits));
    shapes.forEach(all::merge);
    return all;
  }

  public void see(byte[] text, int from, int to) {
    see(text, from, to, 0);
  }

  private void see(byte[] text, int from, int to, int depth) {
    switch (text[from]) {
      case 'n' -> {}
      case 't', 'f' -> kinds.add(Kind.BOOLEAN);
      case '"' -> seeString(text, from, to);
      case '[' -> {
        kinds.add(Kind.LIST);
        ValueShape each = elements();
        JsonText.allElements(
            text,
            from,
            (start, end) -> {
              each.see(text, start, end, depth);
              return true;
            });
      }
      case '{' -> seeObject(text, from, to, depth);
      default -> {
        kinds.add(Kind.NUMBER);
        numbers.seeNumber(text, from, to);
      }
    }
  }

  /** Takes a value only if it is a date or a timestamp. */
  public void seeIfTime(byte[] text, int from, int to) {
    Buffer plain = text[from] == '{' ? survey.dialect.unwrap(text, from, to) : null;
    if (plain != null) {
      seeIfTime(plain.array(), 0, plain.size());
    } else if (times != null && text[from] == '"' && to - from > 2) {
      times.seeIfTime(text, from + 1, to - 1);
      if (!times.isEmpty()) {
        kinds.add(Kind.STRING);
      }
    }
  }

  private void seeString(byte[] text, int from, int to) {
    boolean notFinite = JsonText.isNotFinite(text, from, to);
    kinds.add(notFinite ? Kind.NOT_FINITE : Kind.STRING);
    if (notFinite) {
      numbers.seeNotFinite();
    }
    if (times != null && to - from == 2) {
      times.seeEmptyString();
    } else if (times != null) {
      times.see(text, from + 1, to - 1);
    }
  }

  private void seeObject(byte[] text, int from, int to, int depth) {
    Buffer plain = survey.dialect.unwrap(text, from, to);
    if (plain != null) {
      see(plain.array(), 0, plain.size(), depth);
      return;
    }
    JsonObject object = survey.objectAt(depth);
    object.read(text, from);
    if (survey.dialect.isText(object)) {
      kinds.add(Kind.STRING);
      return;
    }
    kinds.add(Kind.OBJECT);
    for (int member = 0; member < object.size(); member++) {
      ValueShape shape = values;
      if (shape == null) {
        shape = members().shapeOf(object, member);
        shape = members().size() > MOST_FIELDS ? becomeMap() : shape;
      }
      shape.see(text, object.start(member), object.end(member), depth + 1);
    }
  }

  private ValueShape elements() {
    if (elements == null) {
      elements = new ValueShape(survey);
    }
    return elements;
  }

  private MemberShapes members() {
    if (members == null) {
      members = new MemberShapes(survey);
    }
    return members;
  }

  private ValueShape becomeMap() {
    ValueShape all = values == null ? new ValueShape(survey) : values;
    values = all;
    members().shapes().forEach(all::merge);
    members = null;
    return all;
  }

  void merge(ValueShape other) {
    kinds.addAll(other.kinds);
    numbers.merge(other.numbers);
    if (times != null && other.times != null) {
      times.merge(other.times);
    }
    if (other.elements != null) {
      elements().merge(other.elements);
    }
    if (other.values != null) {
      becomeMap().merge(other.values);
    }
    if (other.members != null && values != null) {
      other.members.shapes().forEach(values::merge);
    } else if (other.members != null) {
      members().merge(other.members);
      if (members().size() > MOST_FIELDS) {
        becomeMap();
      }
    }
  }

  /** Whether only nulls have been seen. */
  boolean isEmpty() {
    return kinds.isEmpty();
  }

  /**
   * A type, and what it takes to read values into it.
   *
   * @param mixed whether it is a string that holds more than strings, or a list or a map of such
   */
  record Typed(Type type, boolean mixed) {}

  Typed typed(Extent extent) {
    if (isEmpty()) {
      return new Typed(extent == Extent.SAMPLE ? Types.UnknownType.get() : STRING, false);
    } else if (kinds.equals(EnumSet.of(Kind.LIST))) {
      Typed each = elements().typed(extent);
      return new Typed(Types.ListType.ofOptional(0, each.type()), each.mixed());
    } else if (kinds.equals(EnumSet.of(Kind.OBJECT))) {
      return objectType(extent);
    }
    Type type = primitiveType(extent);
    return new Typed(type, type.equals(STRING) && !STRINGS.containsAll(kinds));
  }

  private Type primitiveType(Extent extent) {
    if (kinds.equals(EnumSet.of(Kind.NUMBER, Kind.NOT_FINITE))) {
      return numbers.type();
    } else if (kinds.size() != 1) {
      return STRING;
    }
    return switch (kinds.iterator().next()) {
      case BOOLEAN -> Types.BooleanType.get();
      case NUMBER -> extent == Extent.STREAM ? numbers.typeSoFar() : numbers.type();
      case STRING -> times != null && times.isTime() ? times.type() : STRING;
      case NOT_FINITE, LIST, OBJECT -> STRING;
    };
  }

  private Typed objectType(Extent extent) {
    List<NestedField> fields = members().fieldsBeside(List.of(), extent);
    if (!fields.isEmpty() && isUsable(fields)) {
      return new Typed(Types.StructType.of(fields), false);
    }
    Typed each =
        union(survey, Stream.concat(Stream.ofNullable(values), members().shapes())).typed(extent);
    return new Typed(Types.MapType.ofOptional(0, 0, STRING, each.type()), each.mixed());
  }

  private static boolean isUsable(List<NestedField> fields) {
    return ColumnNames.findUnusable(fields.stream().map(NestedField::name).toList()).isEmpty();
  }

  /** The type, with the fields that its structs lack for these values of a stream. */
  Type extend(Type type) {
    if (type.isListType() && elements != null) {
      Type element = elements.extend(type.asListType().elementType());
      return element.equals(type.asListType().elementType())
          ? type
          : Types.ListType.ofOptional(0, element);
    } else if (type.isMapType() && members != null) {
      Types.MapType map = type.asMapType();
      Type value = union(survey, members.shapes()).extend(map.valueType());
      return value.equals(map.valueType())
          ? type
          : Types.MapType.ofOptional(0, 0, map.keyType(), value);
    } else if (!type.isStructType() || members == null) {
      return type;
    }
    List<NestedField> known = type.asStructType().fields();
    List<NestedField> extended = new ArrayList<>(members.extend(known));
    extended.addAll(members.fieldsBeside(known, Extent.STREAM));
    return extended.size() > survey.limits.columns() || !isUsable(extended)
        ? type
        : Types.StructType.of(extended);
  }
}
