package dev.sluice.testkit.lake;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Makes rows for a table's current schema, of values that every sink holds exactly. */
final class RandomRows {
  static final String KEY = "id";

  /** Partitions and equality deletes use these two columns, so they take few values. */
  static final String REGION = "region";

  static final String QUANTITY = "quantity";
  static final String DAY = "ordered_on";

  private static final List<String> REGIONS = List.of("north", "south", "øst");
  private static final List<String> WORDS =
      List.of(
          "", "plain", "two words", "say \"so\"", "back\\slash", "a,b\tc\nd", "水闸", "🌊", "\\N");

  private final Table table;
  private final Random random;
  private long nextKey = 1;

  RandomRows(Table table, Random random) {
    this.table = table;
    this.random = random;
  }

  static Schema schema(Set<Integer> identifierIds) {
    return new Schema(
        List.of(
            NestedField.required(1, KEY, Types.LongType.get()),
            NestedField.optional(2, REGION, Types.StringType.get()),
            NestedField.optional(3, QUANTITY, Types.IntegerType.get()),
            NestedField.optional(4, DAY, Types.DateType.get()),
            NestedField.optional(5, "note", Types.StringType.get()),
            NestedField.optional(6, "price", Types.DecimalType.of(9, 2)),
            NestedField.optional(7, "seen_at", Types.TimestampType.withoutZone()),
            NestedField.optional(8, "weight", Types.DoubleType.get()),
            NestedField.optional(
                9, "sizes", Types.ListType.ofOptional(10, Types.IntegerType.get()))),
        identifierIds);
  }

  static long key(Record row) {
    return (Long) row.getField(KEY);
  }

  /** Rows whose keys have never been used, on any branch. */
  List<Record> fresh(int count) {
    List<Record> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      rows.add(withKey(nextKey++));
    }
    return rows;
  }

  /** Rows for a few keys that were used once and are not among the live ones. */
  List<Record> revived(List<PlacedRow> live) {
    Set<Long> taken = live.stream().map(row -> key(row.row())).collect(Collectors.toSet());
    return random
        .longs(3, 0, nextKey)
        .distinct()
        .filter(key -> key > 0 && !taken.contains(key))
        .mapToObj(this::withKey)
        .toList();
  }

  /** The row with one column drawn again, or all of them, which mostly changes its partition. */
  Record updated(Record row) {
    if (random.nextInt(3) == 0) {
      return withKey(key(row));
    }
    List<NestedField> columns = table.schema().columns();
    int column = 1 + random.nextInt(columns.size() - 1);
    Record copy = row.copy();
    copy.set(column, cell(columns.get(column)));
    return copy;
  }

  private Record withKey(long key) {
    Record row = GenericRecord.create(table.schema());
    for (NestedField column : table.schema().columns()) {
      row.setField(column.name(), column.name().equals(KEY) ? (Object) key : cell(column));
    }
    return row;
  }

  private @Nullable Object cell(NestedField column) {
    if (random.nextInt(10) == 0) {
      return null;
    }
    if (column.name().equals(REGION)) {
      return REGIONS.get(random.nextInt(REGIONS.size()));
    }
    return value(column.type());
  }

  private Object value(Type type) {
    if (type instanceof Types.DecimalType decimal) {
      BigInteger digits = new BigInteger(128, random).mod(BigInteger.TEN.pow(decimal.precision()));
      return new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
    }
    return switch (type.typeId()) {
      case INTEGER -> random.nextInt(12) - 2;
      case LONG -> random.nextInt(4) == 0 ? random.nextLong() : (long) random.nextInt(12) - 2;
      case DOUBLE -> random.nextGaussian() * 1000;
      case STRING -> WORDS.get(random.nextInt(WORDS.size()));
      case DATE -> LocalDate.of(2023, 12, 12).plusDays(random.nextInt(40));
      case TIMESTAMP ->
          LocalDateTime.of(2024, 1, 1, 0, 0).plus(random.nextLong(1L << 45), ChronoUnit.MICROS);
      case LIST -> random.ints(random.nextInt(4), -5, 100).boxed().toList();
      default -> throw new IllegalArgumentException("No random values of type " + type);
    };
  }
}
