package dev.sluice.bench;

import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Sums over some columns of a set of rows, in any order. A value counts by its text, so a
 * generator's totals can be compared with a table's.
 *
 * @param firstSum the sum of the first column, which holds whole numbers
 * @param hash the sum of a hash of each row
 */
record Totals(long rows, long firstSum, long hash) {
  static final Totals NONE = new Totals(0, 0, 0);

  static Totals ofRow(List<?> values) {
    long hash = 0;
    for (Object value : values) {
      hash = (hash + String.valueOf(value).hashCode()) * 0x9E3779B97F4A7C15L;
      hash ^= hash >>> 32;
    }
    return new Totals(1, Long.parseLong(values.get(0).toString()), hash);
  }

  /** Of every table in a namespace, according to a reader that is not Sluice's. */
  static Totals ofTables(Path warehouse, String namespace, List<String> columns)
      throws IOException {
    Totals totals = NONE;
    try (Lake lake = Lake.local(warehouse)) {
      for (TableIdentifier name : lake.tables(Namespace.of(namespace))) {
        Table table = lake.table(name);
        totals =
            totals.plus(
                ManyFiles.suits(table) ? ManyFiles.totals(table, columns) : of(table, columns));
      }
    }
    return totals;
  }

  private static Totals of(Table table, List<String> columns) throws IOException {
    Totals totals = NONE;
    try (CloseableIterable<Record> rows =
        IcebergGenerics.read(table).select(columns).reuseContainers().build()) {
      for (Record row : rows) {
        totals = totals.plus(ofRow(columns.stream().map(row::getField).toList()));
      }
    }
    return totals;
  }

  Totals plus(Totals other) {
    return new Totals(rows + other.rows, firstSum + other.firstSum, hash + other.hash);
  }

  Totals minus(Totals other) {
    return new Totals(rows - other.rows, firstSum - other.firstSum, hash - other.hash);
  }
}
