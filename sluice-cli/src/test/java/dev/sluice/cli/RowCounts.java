package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.lake.TableRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Table;

/** Compares rows in any order, and reports only the first few that differ. */
final class RowCounts {
  private RowCounts() {}

  static void assertSame(String source, List<String> expected, List<String> stored) {
    Map<String, Integer> surplus = new TreeMap<>();
    expected.forEach(row -> surplus.merge(row, -1, Integer::sum));
    stored.forEach(row -> surplus.merge(row, 1, Integer::sum));
    assertThat(
            surplus.entrySet().stream()
                .filter(row -> row.getValue() != 0)
                .limit(10)
                .map(
                    row ->
                        row.getValue()
                            + " of "
                            + row.getKey().replaceAll("(\\w{40})\\w{60,}", "$1...")))
        .as("rows that the lake has more often than %s", source)
        .isEmpty();
  }

  /** Once the table has been whole, no snapshot of it has another number of rows. */
  static void assertStaysWhole(Table table, int rows) {
    List<Integer> counts = new ArrayList<>();
    table.snapshots().forEach(each -> counts.add(TableRows.at(table, each.snapshotId()).size()));
    assertThat(counts.stream().dropWhile(count -> count < rows)).containsOnly(rows);
  }
}
