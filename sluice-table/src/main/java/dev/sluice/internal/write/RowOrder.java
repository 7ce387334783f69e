package dev.sluice.internal.write;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.PartitionEncoder;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.SortKeyEncoder;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Writes what orders a table's rows in its files: the length of the partition, the partition's
 * cells, and the sort key if there is one. For one thread.
 */
public final class RowOrder {
  private final TableIdentifier table;
  private final PartitionEncoder partitions;
  private final @Nullable SortKeyEncoder order;
  private final int columnsNeeded;
  private @Nullable Row view;

  public RowOrder(TableIdentifier table, Schema schema, PartitionSpec spec, SortOrder order) {
    this.table = table;
    this.partitions = new PartitionEncoder(schema, spec);
    this.order = order.isSorted() ? new SortKeyEncoder(schema, order) : null;
    this.columnsNeeded =
        1
            + spec.fields().stream()
                .mapToInt(field -> schema.columns().indexOf(schema.findField(field.sourceId())))
                .max()
                .orElse(-1);
  }

  /** The row starts at this cell. Returns false if the sort key had to be cut short. */
  public boolean add(Buffer row, int first, Buffer out) {
    if (view == null || view.buffer() != row) {
      view = new Row(row, columnsNeeded);
    }
    view.index(first);
    // Room for the length of the partition.
    out.add(0);
    out.add(0);
    int start = out.size();
    try {
      partitions.add(view, out);
    } catch (PartitionEncoder.Overflow e) {
      throw unfit(String.valueOf(e.getMessage()));
    }
    int partitionBytes = out.size() - start;
    if (partitionBytes > PartitionCheck.LONGEST) {
      throw unfit("it is over 16 KiB");
    }
    out.array()[start - 2] = (byte) (partitionBytes >>> 8);
    out.array()[start - 1] = (byte) partitionBytes;
    return order == null || order.add(row.array(), first, out);
  }

  /**
   * Only a value from the lake, or a spec that changed meanwhile, gets past {@link PartitionCheck}.
   */
  private SluiceException unfit(String why) {
    return new SluiceException(
        ErrorCode.BAD_EVENT,
        "A row of %s has a partition that Iceberg cannot store: %s. Change the table's partitioning, and run again."
            .formatted(table, why));
  }
}
