package dev.sluice.doris.internal.encode;

import dev.sluice.cells.Cells;
import dev.sluice.doris.internal.table.Binding;
import dev.sluice.doris.internal.table.DorisTable;
import dev.sluice.doris.internal.table.DorisType;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * The values in one body that only Doris can judge, the worst of each column. Should it refuse the
 * body, they say which row to look at. For one thread.
 */
final class SuspectValues {
  private static final int MOST_SHOWN = 5;

  private final Map<Integer, Doubt> nulls = new TreeMap<>();
  private final Map<Integer, Doubt> values = new TreeMap<>();

  private record Doubt(int cellBytes, String sentence) {}

  static boolean hasUnknownLength(DorisType type) {
    return type.isText()
        && type.kind() != DorisType.Kind.STRING
        && type.size() == DorisType.UNKNOWN;
  }

  /** Why a value is doubtful, or null if it is not, or is no worse than one that was noted. */
  @Nullable String about(Binding binding, byte[] data, int cell) {
    DorisType type = binding.column().type();
    if (Cells.isNull(data, cell)) {
      return binding.column().nulls() == DorisTable.Nulls.UNKNOWN
              && !nulls.containsKey(binding.position())
          ? "is refused if the column is NOT NULL"
          : null;
    } else if (hasUnknownLength(type)) {
      Doubt longest = values.get(binding.position());
      return longest == null || longest.cellBytes < Cells.end(data, cell) - cell
          ? "may be too long for its " + type
          : null;
    }
    return !type.isText()
            && isNotFinite(binding.field().type(), data, cell)
            && !values.containsKey(binding.position())
        ? "is a value that Doris before 4.0 may not take"
        : null;
  }

  private static boolean isNotFinite(Type type, byte[] data, int cell) {
    return switch (type.typeId()) {
      case FLOAT -> !Float.isFinite(Float.intBitsToFloat((int) Cells.number(data, cell)));
      case DOUBLE -> !Double.isFinite(Double.longBitsToDouble(Cells.number(data, cell)));
      default -> false;
    };
  }

  void note(Binding binding, byte[] data, int cell, String sentence) {
    (Cells.isNull(data, cell) ? nulls : values)
        .put(binding.position(), new Doubt(Cells.end(data, cell) - cell, sentence));
  }

  boolean isEmpty() {
    return nulls.isEmpty() && values.isEmpty();
  }

  void clear() {
    nulls.clear();
    values.clear();
  }

  @Override
  public String toString() {
    return Stream.concat(values.values().stream(), nulls.values().stream())
        .limit(MOST_SHOWN)
        .map(Doubt::sentence)
        .collect(Collectors.joining("; or the "));
  }
}
