package dev.sluice.internal.write;

import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.PageCodec;
import dev.sluice.internal.row.SortKeyEncoder;
import dev.sluice.internal.row.Values;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.TableFacts;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;

/**
 * What writing a batch's rows needs of a table. It leaves out the metadata, which for all the
 * tables of a batch could be large.
 */
public record Destination(
    Portion portion,
    Schema schema,
    PartitionSpec spec,
    SortOrder order,
    AtomicBoolean orderIsExact,
    PageCodec codec,
    MetricsConfig metrics,
    NewFiles files,
    long fileBytes,
    long groupBytes) {

  /**
   * The rows that a batch has for one table.
   *
   * @param versionBytes how many bytes at the end of a row's key tell its versions apart, newest
   *     first
   */
  public record Portion(
      int number,
      TableIdentifier name,
      List<Integer> key,
      int versionBytes,
      int events,
      long bytes) {
    /** Rows for the only table of a batch, whose places nobody needs to know. */
    public static Portion unkeyed(TableIdentifier name, long rows, long bytes) {
      return new Portion(0, name, List.of(), 0, Bytes.clamp(rows, 1, 1 << 30), bytes);
    }
  }

  public static Destination of(Portion portion, Table table, NewFiles files) {

    return of(portion, table, table.schema(), table.spec(), SortKeyEncoder.orderOf(table), files);
  }

  /** For rows that were laid out when the table had this schema, spec and order. */
  public static Destination of(
      Portion portion,
      Table table,
      Schema schema,
      PartitionSpec spec,
      SortOrder order,
      NewFiles files) {
    return new Destination(
        portion,
        schema,
        spec,
        order,
        new AtomicBoolean(true),
        PageCodec.forData(table.properties()),
        MetricsConfig.forTable(table),
        files,
        TableFacts.targetFileBytes(table),
        PropertyUtil.propertyAsLong(
            table.properties(),
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT));
  }

  public int number() {
    return portion.number();
  }

  /** The order that files may claim, once all rows have been sorted. */
  SortOrder writtenOrder() {
    return orderIsExact.get() ? order : SortOrder.unsorted();
  }

  public boolean isKeyed() {
    return !portion.key().isEmpty();
  }

  public TableIdentifier name() {
    return portion.name();
  }

  /**
   * Reads a partition's cells. They have the types of this schema, which the table may have widened
   * since.
   */
  StructLike partition(byte[] cells) {
    GenericRecord partition = GenericRecord.create(spec.partitionType());
    int cell = 0;
    for (int at = 0; at < spec.fields().size(); at++, cell = Cells.end(cells, cell)) {
      PartitionField field = spec.fields().get(at);
      if (!Cells.isNull(cells, cell)) {
        Type now = spec.partitionType().fields().get(at).type();
        Object value =
            Values.read(
                field.transform().getResultType(schema.findType(field.sourceId())), cells, cell);
        if (value instanceof Integer narrow && now instanceof Types.LongType) {
          value = narrow.longValue();
        } else if (value instanceof Float narrow && now instanceof Types.DoubleType) {
          value = narrow.doubleValue();
        }
        partition.set(at, value);
      }
    }
    return partition;
  }
}
