package dev.sluice.internal.row;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Writes a row's partition as cells, one for each field of the spec. For one thread.
 *
 * <p>Iceberg's own transforms compute every value. Those for time cost as much as parsing the rest
 * of a row, so their results are remembered by day or hour.
 */
public final class PartitionEncoder {
  private static final int REMEMBERED = 1 << 12;

  private final Field[] fields;

  private interface Field {
    void add(Row row, Buffer partition);
  }

  /** Truncating a negative decimal has given one with more digits than its type holds. */
  public static final class Overflow extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int column;

    private Overflow(int column, String message) {
      super(message, null, false, false);
      this.column = column;
    }

    /** The position of the source column. */
    public int column() {
      return column;
    }
  }

  public PartitionEncoder(Schema schema, PartitionSpec spec) {
    this(schema, spec, true);
  }

  private PartitionEncoder(Schema schema, PartitionSpec spec, boolean remembers) {
    this.fields =
        spec.fields().stream().map(field -> field(schema, field, remembers)).toArray(Field[]::new);
  }

  /** One that remembers nothing, and so is cheap to make. */
  public static PartitionEncoder forFewRows(Schema schema, PartitionSpec spec) {
    return new PartitionEncoder(schema, spec, false);
  }

  public void add(Row row, Buffer partition) {
    for (Field field : fields) {
      field.add(row, partition);
    }
  }

  @SuppressWarnings("unchecked")
  private static Field field(Schema schema, PartitionField field, boolean remembers) {
    Transform<Object, Object> transform = (Transform<Object, Object>) field.transform();
    if (transform.isVoid()) {
      return (row, partition) -> Cells.addNull(partition);
    }
    int column = schema.columns().indexOf(schema.findField(field.sourceId()));
    if (transform.isIdentity()) {
      return (row, partition) -> Cells.addCell(partition, row.data(), row.cell(column));
    }
    Type source = schema.findType(field.sourceId());
    Type result = transform.getResultType(source);
    Function<Object, Object> function = transform.bind(source);
    Field exact =
        (row, partition) -> {
          Object value = Values.read(source, row.data(), row.cell(column));
          Object transformed = value == null ? null : function.apply(value);
          if (transformed instanceof BigDecimal decimal
              && decimal.precision() > ((Types.DecimalType) result).precision()) {
            throw new Overflow(column, transform + " makes it " + decimal.toPlainString());
          }
          Values.add(partition, result, transformed);
        };
    long unit = unitOfTime(transform.toString(), source);
    return unit == 0 || !remembers ? exact : new ByTime(column, unit, exact);
  }

  /** Whether the transform of this name takes dates or timestamps only. */
  public static boolean isOfTime(String transform) {
    return Set.of("year", "month", "day", "hour").contains(transform);
  }

  /** The span of source values that share a result, or 0 if the transform is not one of time. */
  private static long unitOfTime(String transform, Type source) {
    if (!isOfTime(transform)) {
      return 0;
    }
    Duration span = transform.equals("hour") ? Duration.ofHours(1) : Duration.ofDays(1);
    return switch (source.typeId()) {
      case TIMESTAMP -> span.toNanos() / 1000;
      case TIMESTAMP_NANO -> span.toNanos();
      default -> 1;
    };
  }

  private static final class ByTime implements Field {
    private final int column;
    private final long unit;
    private final Field exact;
    private final long[] units = new long[REMEMBERED];
    private final int[] results = new int[REMEMBERED];

    ByTime(int column, long unit, Field exact) {
      this.column = column;
      this.unit = unit;
      this.exact = exact;
      Arrays.fill(units, -1);
    }

    @Override
    public void add(Row row, Buffer partition) {
      int cell = row.cell(column);
      long time = Cells.isNull(row.data(), cell) ? -1 : Cells.number(row.data(), cell);
      // Before 1970, Iceberg's result is not always the same throughout an hour.
      if (time < 0) {
        exact.add(row, partition);
        return;
      }
      long number = unit == 1 ? time : time / unit;
      int slot = (int) number & (REMEMBERED - 1);
      if (units[slot] == number) {
        Cells.addNumber(partition, results[slot]);
      } else {
        int start = partition.size();
        exact.add(row, partition);
        units[slot] = number;
        results[slot] = (int) Cells.number(partition.array(), start);
      }
    }
  }
}
