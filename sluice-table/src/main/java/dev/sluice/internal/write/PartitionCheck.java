package dev.sluice.internal.write;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.PartitionEncoder;
import dev.sluice.internal.row.Row;
import java.util.List;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.transforms.UnknownTransform;
import org.apache.iceberg.types.Types;

/** Finds the rare row whose partition cannot be stored, while it can still be rejected alone. */
public final class PartitionCheck {
  static final int LONGEST = 16 << 10;

  private final Schema schema;
  private final PartitionSpec spec;

  /** Rows below this size are safe. */
  private final int riskyBytes;

  public PartitionCheck(Schema schema, PartitionSpec spec) {
    this.schema = schema;
    this.spec = spec;
    List<PartitionField> fields =
        spec.fields().stream().filter(field -> !field.transform().isVoid()).toList();
    if (fields.isEmpty() || fields.stream().anyMatch(field -> !canEncode(field, schema))) {
      this.riskyBytes = Integer.MAX_VALUE;
    } else {
      this.riskyBytes =
          fields.stream().anyMatch(this::truncatesDecimal) ? 0 : LONGEST / (2 * fields.size());
    }
  }

  /** Refuses a table whose partitions cannot be computed. */
  public static void checkSpec(TableIdentifier name, Table table) {
    for (PartitionField field : table.spec().fields()) {
      if (!canEncode(field, table.schema())) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "%s is partitioned by %s, a nested field or an unknown transform. Partition it by top-level columns."
                .formatted(name, field.name()));
      }
    }
  }

  public static boolean canEncode(PartitionField field, Schema schema) {
    return field.transform().isVoid()
        || !(field.transform() instanceof UnknownTransform
            || schema.asStruct().field(field.sourceId()) == null);
  }

  private boolean truncatesDecimal(PartitionField field) {
    return field.transform().toString().startsWith("truncate")
        && schema.findType(field.sourceId()) instanceof Types.DecimalType;
  }

  /** Throws {@link ErrorCode#BAD_ROW}. */
  public void check(Buffer cells) {
    if (cells.size() < riskyBytes) {
      return;
    }
    Row row = new Row(cells, schema.columns().size());
    row.index();
    Buffer partition = new Buffer(0);
    try {
      PartitionEncoder.forFewRows(schema, spec).add(row, partition);
    } catch (PartitionEncoder.Overflow e) {
      throw unfit(String.valueOf(e.getMessage()));
    }
    if (partition.size() > LONGEST) {
      throw unfit("it is over 16 KiB");
    }
  }

  private static SluiceException unfit(String why) {
    return new SluiceException(
        ErrorCode.BAD_ROW,
        "its partition cannot be stored: "
            + why
            + ". Mend the value, or change the table's partitioning");
  }
}
