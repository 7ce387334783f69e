package dev.sluice.changes.internal;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * What a file's metadata says of one column's values.
 *
 * @param lower in Base64, as is {@code upper}
 */
record ColumnBounds(String lower, String upper, boolean mayBeNull) {
  /** The types whose bounds every writer orders alike. */
  private static final Set<Type.TypeID> ORDERED =
      EnumSet.of(
          Type.TypeID.INTEGER,
          Type.TypeID.LONG,
          Type.TypeID.DATE,
          Type.TypeID.DECIMAL,
          Type.TypeID.STRING);

  /** Leaves out the columns that have none. */
  static Map<Integer, ColumnBounds> of(ContentFile<?> file, Collection<Integer> ids) {
    Map<Integer, ColumnBounds> all = new HashMap<>();
    for (int id : ids) {
      ByteBuffer lower = file.lowerBounds() == null ? null : file.lowerBounds().get(id);
      ByteBuffer upper = file.upperBounds() == null ? null : file.upperBounds().get(id);
      Long nulls = file.nullValueCounts() == null ? null : file.nullValueCounts().get(id);
      if (lower != null && upper != null) {
        all.put(id, new ColumnBounds(text(lower), text(upper), nulls == null || nulls > 0));
      }
    }
    return all;
  }

  static ColumnBounds between(ByteBuffer lower, ByteBuffer upper) {
    return new ColumnBounds(text(lower), text(upper), false);
  }

  static ColumnBounds only(Type type, Object value) {
    ByteBuffer bound = Conversions.toByteBuffer(type, value);
    return between(bound, bound);
  }

  static boolean isOrdered(Type type) {
    return ORDERED.contains(type.typeId());
  }

  private static String text(ByteBuffer bound) {
    return Base64.getEncoder().encodeToString(ByteBuffers.toByteArray(bound));
  }

  /** False only if no value can be in both. */
  boolean mayShareWith(@Nullable ColumnBounds other, @Nullable Type type) {
    if (other == null || type == null || !isOrdered(type) || (mayBeNull && other.mayBeNull)) {
      return true;
    }
    Comparator<Object> order = Comparators.forType(type.asPrimitiveType());
    return order.compare(value(type, lower), value(type, other.upper)) <= 0
        && order.compare(value(type, other.lower), value(type, upper)) <= 0;
  }

  private static Object value(Type type, String bound) {
    return Conversions.fromByteBuffer(type, ByteBuffer.wrap(Base64.getDecoder().decode(bound)));
  }
}
