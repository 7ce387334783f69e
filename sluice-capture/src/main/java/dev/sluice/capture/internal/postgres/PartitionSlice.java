package dev.sluice.capture.internal.postgres;

import dev.sluice.capture.internal.postgres.PostgresTable.Part;
import dev.sluice.cdc.Row;
import dev.sluice.cdc.Slice;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** The rows within the bound of a partition of the first level: a range of values, or a list. */
final class PartitionSlice implements Slice {
  private static final Pattern LITERAL = Pattern.compile("'((?:[^']++|'')*+)'|[\\w.]+");

  /** The types whose cells are numbers in the server's order. */
  private static final Set<String> ORDERED =
      Set.of("int2", "int4", "int8", "date", "timestamp", "timestamptz");

  /** The other types whose values are equal only if their cells are. */
  private static final Set<String> EXACT = Set.of("text", "varchar", "uuid", "bool");

  /** The partitions, at every level, that have had its rows. */
  final Set<Long> oids = new HashSet<>();

  private final String column;
  private final boolean range;

  /** The two ends, or the list. Null is an open end, or NULL. */
  private final List<@Nullable String> texts;

  private final List<Buffer> cells = new ArrayList<>();

  private PartitionSlice(String column, boolean range, List<@Nullable String> texts) {
    this.column = column;
    this.range = range;
    this.texts = texts;
  }

  /** Those whose rows may have changed with no event. Empty if some such rows cannot be told. */
  static Optional<List<PartitionSlice>> between(PostgresTable earlier, PostgresTable now) {
    Map<Long, Part> known = new HashMap<>();
    earlier.parts().forEach(part -> known.put(part.oid(), part));
    List<Part> changed = new ArrayList<>();
    for (Part part : now.partitioned() ? now.parts() : List.<Part>of()) {
      Part was = known.remove(part.oid());
      // The truncation of a single partition is not in the log, so any new file counts.
      if ((was == null ? !part.born() : was.attachedBy() != part.attachedBy())
          || (part.file() != 0 && part.file() != (was == null ? part.oid() : was.file()))) {
        changed.add(part);
        changed.add(was == null ? part : was);
      }
    }
    changed.addAll(now.partitioned() ? known.values() : List.of());
    Map<String, PartitionSlice> slices = new LinkedHashMap<>();
    for (Part part : changed) {
      PartitionSlice slice =
          part.bound() == null
              ? null
              : slices.computeIfAbsent(part.bound(), bound -> of(now, bound));
      if (slice == null) {
        return Optional.empty();
      }
      slice.oids.add(part.oid());
    }
    return Optional.of(List.copyOf(slices.values()));
  }

  /** Null for a default partition, a hash, and a type whose values the lake cannot compare. */
  static @Nullable PartitionSlice of(PostgresTable table, String bound) {
    int index =
        table.partitionColumn() == null ? -1 : table.columnNames().indexOf(table.partitionColumn());
    boolean range = bound.startsWith("FOR VALUES FROM (");
    if (index < 0 || !(range || bound.startsWith("FOR VALUES IN ("))) {
      return null;
    }
    ColumnType type = table.columns().get(index).type();
    if (type.list()
        || !(ORDERED.contains(type.builtIn())
            || (!range && (EXACT.contains(type.builtIn()) || !type.labels().isEmpty())))) {
      return null;
    }
    List<@Nullable String> texts = new ArrayList<>();
    for (Matcher literal = LITERAL.matcher(bound.substring(bound.indexOf('('))); literal.find(); ) {
      String bare = literal.group();
      if (literal.group(1) != null) {
        texts.add(literal.group(1).replace("''", "'"));
      } else if (!bare.equals("TO")) {
        texts.add(bare.matches("MINVALUE|MAXVALUE|NULL") ? null : bare);
      }
    }
    PartitionSlice slice = new PartitionSlice(table.columnNames().get(index), range, texts);
    return slice.encode(new ColumnValues(table, index, table.schema().columns().get(index).type()))
        ? slice
        : null;
  }

  private boolean encode(ColumnValues decoder) {
    Row row = Row.ofTexts(texts);
    for (int i = 0; i < texts.size(); i++) {
      Buffer cell = new Buffer(0);
      cells.add(cell);
      try {
        if (row.isNull(i)) {
          Cells.addNull(cell);
        } else {
          decoder.addCell(row, i, cell);
        }
      } catch (IllegalArgumentException beyondTheLake) {
        return false;
      }
    }
    return true;
  }

  @Override
  public String column() {
    return column;
  }

  @Override
  public boolean holds(byte[] data, int cell) {
    if (!range) {
      return cells.stream()
          .anyMatch(value -> value.holds(data, cell, Cells.end(data, cell) - cell));
    }
    return !Cells.isNull(data, cell)
        && (texts.get(0) == null || Cells.number(data, cell) >= end(0))
        && (texts.get(1) == null || Cells.number(data, cell) < end(1));
  }

  private long end(int which) {
    return Cells.number(cells.get(which).array(), 0);
  }

  @Override
  public Expression filter() {
    return Expressions.and(
        range && texts.get(0) != null
            ? Expressions.greaterThanOrEqual(column, end(0))
            : Expressions.alwaysTrue(),
        range && texts.get(1) != null
            ? Expressions.lessThan(column, end(1))
            : Expressions.alwaysTrue());
  }

  /** The same as SQL. The function compares the column with a value, by an operator. */
  String condition(BinaryOperator<String> comparison) {
    String name = Session.name(column);
    StringJoiner parts =
        range ? new StringJoiner(" AND ").add(name + " IS NOT NULL") : new StringJoiner(" OR ");
    for (int i = 0; i < texts.size(); i++) {
      String text = texts.get(i);
      if (text != null) {
        parts.add(comparison.apply(range ? (i == 0 ? ">=" : "<") : "=", text));
      } else if (!range) {
        parts.add(name + " IS NULL");
      }
    }
    return parts.toString();
  }
}
