package dev.sluice.internal.formats.typed;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A column of a file, or a part of one. Its cells are laid out as {@link Records} describes, with
 * each value as the file stores it.
 *
 * @param parts a struct's fields, a list's element, or a map's key and value
 * @param leaf for a {@link Kind#VALUE}
 */
public record StoredField(String name, Kind kind, List<StoredField> parts, @Nullable Leaf leaf) {
  /** What its cell holds. */
  public enum Kind {
    VALUE,
    /** Only NULL, so that the writer knew no type. */
    UNTYPED,
    STRUCT,
    LIST,
    MAP
  }

  /** What a primitive field holds. */
  public interface Leaf {
    /**
     * For one thread.
     *
     * @param wanted the table's type, which settles what the file leaves open, such as the
     *     precision of timestamps
     */
    StoredValues readAs(Type wanted);
  }

  public static StoredField value(String name, Leaf leaf) {
    return new StoredField(name, Kind.VALUE, List.of(), leaf);
  }

  public static StoredField untyped(String name) {
    return nested(name, Kind.UNTYPED, List.of());
  }

  public static StoredField nested(String name, Kind kind, List<StoredField> parts) {
    return new StoredField(name, kind, List.copyOf(parts), null);
  }

  /** The name of a field of the struct that stands for a union. Spark gives the same. */
  public static String member(int number) {
    return "member" + number;
  }

  /** Its type in a new table. Only format 3 has nanoseconds. */
  Type type(boolean nanos) {
    return switch (kind) {
      case VALUE ->
          requireNonNull(leaf)
              .readAs(nanos ? Types.UnknownType.get() : Types.TimestampType.withZone())
              .type();
      case UNTYPED -> Types.UnknownType.get();
      case LIST -> Types.ListType.ofOptional(0, parts.get(0).type(nanos));
      case MAP ->
          Types.MapType.ofOptional(0, 0, parts.get(0).type(nanos), parts.get(1).type(nanos));
      case STRUCT ->
          Types.StructType.of(
              parts.stream()
                  .map(part -> NestedField.optional(0, part.name, part.type(nanos)))
                  .toList());
    };
  }

  /** The type, with strings wherever none is known. */
  static Type settled(Type type) {
    return switch (type.typeId()) {
      case UNKNOWN -> Types.StringType.get();
      case LIST -> Types.ListType.ofOptional(0, settled(type.asListType().elementType()));
      case MAP ->
          Types.MapType.ofOptional(
              0, 0, settled(type.asMapType().keyType()), settled(type.asMapType().valueType()));
      case STRUCT ->
          Types.StructType.of(
              type.asStructType().fields().stream()
                  .map(part -> NestedField.optional(0, part.name(), settled(part.type())))
                  .toList());
      default -> type;
    };
  }
}
