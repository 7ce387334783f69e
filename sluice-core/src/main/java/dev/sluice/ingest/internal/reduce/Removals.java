package dev.sluice.ingest.internal.reduce;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowView;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The rows that a batch deletes from a table with no key. Each is known by a digest of its values,
 * and removes one row that has the same, whether that is in the batch or in the table. Thread-safe.
 */
public final class Removals {
  /** They are on the heap, so a batch ends once it has this many. */
  public static final int MOST = 40_000;

  /** Those that are compared. A column that the source has dropped is not among them. */
  public final Schema columns;

  private final TableIdentifier table;
  private final Map<ByteBuffer, Integer> counts = new HashMap<>();

  public Removals(TableIdentifier table, Schema columns) {
    this.table = table;
    this.columns = columns;
  }

  public synchronized Removals copy() {
    Removals copy = new Removals(table, columns);
    copy.counts.putAll(counts);
    return copy;
  }

  /** How many have found no row yet. */
  public synchronized long size() {
    return counts.values().stream().mapToLong(count -> count).sum();
  }

  private synchronized void add(ByteBuffer digest) {
    counts.merge(digest, 1, Integer::sum);
  }

  private synchronized boolean take(ByteBuffer digest) {
    boolean found = counts.containsKey(digest);
    counts.computeIfPresent(digest, (same, count) -> count > 1 ? count - 1 : null);
    return found;
  }

  /** The refusal for rows that can no longer be compared with these. */
  public SluiceException outgrown(String cause) {
    return new SluiceException(
        ErrorCode.SNAPSHOT_NEEDED,
        "%s has no key, and %s. Run again, or if that fails too, with --resnapshot %1$s."
            .formatted(table, cause));
  }

  /** Takes rows of one schema. For one thread. */
  public final class Rows {
    public final Schema schema;
    private final int[] places;
    private final RowView view;
    private final RowDigest digest = new RowDigest();
    private final Buffer cells = new Buffer(0);

    public Rows(Schema schema) {
      this.schema = schema;
      this.view = new RowView(schema.columns().size());
      this.places = columns.columns().stream().mapToInt(this::placeOf).toArray();
    }

    private int placeOf(NestedField compared) {
      NestedField own = schema.asStruct().field(compared.fieldId());
      if (own == null || !own.type().equals(compared.type())) {
        throw outgrown("its columns changed while deletes were on their way");
      }
      return schema.columns().indexOf(own);
    }

    public void remove(Buffer row) {
      view.view(row);
      add(digestOf(view));
    }

    /** Whether a removal is used up on this row. */
    public boolean isRemoved(Buffer row) {
      view.view(row);
      return isRemoved(view);
    }

    public boolean isRemoved(RowView row) {
      return take(digestOf(row));
    }

    private ByteBuffer digestOf(RowView row) {
      cells.clear();
      for (int place : places) {
        row.addCell(place, cells);
      }
      return ByteBuffer.wrap(digest.of(cells).toByteArray());
    }
  }
}
