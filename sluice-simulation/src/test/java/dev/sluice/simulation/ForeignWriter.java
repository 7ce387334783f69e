package dev.sluice.simulation;

import dev.sluice.testkit.lake.Housekeeping;
import dev.sluice.testkit.lake.PlacedRow;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.testkit.lake.TableRows;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** Another engine, which writes the same tables with Iceberg's own writers. */
final class ForeignWriter {
  private final Catalog catalog;
  private final Model model;
  private final SplittableRandom random;
  private final Trace trace;

  ForeignWriter(Catalog catalog, Model model, SplittableRandom random, Trace trace) {
    this.catalog = catalog;
    this.model = model;
    this.random = random;
    this.trace = trace;
  }

  /** Makes one commit, if the table exists. */
  void write(ModelTable expected) {
    if (!catalog.tableExists(expected.name)) {
      return;
    }
    Table table = catalog.loadTable(expected.name);
    TableFiles files = new TableFiles(table, () -> FileFormat.PARQUET);
    int choice = expected.rows.isEmpty() ? 0 : random.nextInt(expected.keyed ? 8 : 4);
    String what =
        switch (choice) {
          case 0, 1 -> append(table, files, expected);
          case 2 -> addColumn(table);
          case 3 -> compact(table, files, expected);
          case 4 -> copyOnWrite(table, files, expected);
          case 5 -> mergeOnRead(table, files, expected, true);
          default -> mergeOnRead(table, files, expected, false);
        };
    trace.injected("foreign " + what, "in " + expected.name);
    if (table.currentSnapshot() != null) {
      expected.reached(table.currentSnapshot());
    }
  }

  /** Expires the snapshots of a table and of Sluice's own, or removes their orphans, or both. */
  void tidy(ModelTable expected) {
    List<TableIdentifier> names = new ArrayList<>(catalog.listTables(Namespace.of("_sluice")));
    names.add(expected.name);
    int expiry = random.nextInt(3);
    if (expiry > 0) {
      // A commit of its own leaves none of Sluice's at the head.
      if (random.nextBoolean()) {
        write(expected);
      }
      names.stream()
          .map(catalog::loadTable)
          .forEach(expiry == 1 ? Housekeeping::expire : Housekeeping::expireClearingParents);
      expected.expiredByOthers = true;
      trace.injected(
          expiry == 1 ? "foreign expiry" : "foreign expiry that clears parents",
          "in " + expected.name);
    }
    if (expiry == 0 || random.nextBoolean()) {
      names.stream().map(catalog::loadTable).forEach(Housekeeping::removeUnreferenced);
      trace.injected("foreign orphan removal", "in " + expected.name);
    }
  }

  private String append(Table table, TableFiles files, ModelTable expected) {
    List<Row> added = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      Row row = model.newRow(random, "foreign");
      if (!expected.has(row.id())) {
        expected.put(row);
        added.add(row);
      }
    }
    AppendFiles commit = table.newFastAppend();
    files.data(records(table, added)).forEach(commit::appendFile);
    commit.commit();
    return "append";
  }

  private static String addColumn(Table table) {
    table
        .updateSchema()
        .addColumn("extra" + table.schema().columns().size(), Types.IntegerType.get())
        .commit();
    return "new column";
  }

  private static String compact(Table table, TableFiles files, ModelTable expected) {
    RewriteFiles commit =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    TableRows.files(table).forEach(task -> commit.deleteFile(task.file()));
    files.data(records(table, expected.rows)).forEach(commit::addFile);
    commit.commit();
    return "compaction";
  }

  private String copyOnWrite(Table table, TableFiles files, ModelTable expected) {
    change(victims(expected), expected);
    OverwriteFiles commit = table.newOverwrite();
    TableRows.files(table).forEach(task -> commit.deleteFile(task.file()));
    files.data(records(table, expected.rows)).forEach(commit::addFile);
    commit.commit();
    return "copy-on-write";
  }

  private String mergeOnRead(Table table, TableFiles files, ModelTable expected, boolean byKey) {
    List<Row> victims = victims(expected);
    List<PlacedRow> hit =
        TableRows.placed(table).stream()
            .filter(row -> victims.contains(Row.of(row.row())))
            .toList();
    RowDelta commit = table.newRowDelta();
    if (!byKey && TableUtil.formatVersion(table) >= 3) {
      files.addDeletionVectors(commit, hit);
    } else {
      for (PlacedRow row : hit) {
        commit.addDeletes(
            byKey
                ? files.equalityDeletesBeside(row.file(), expected.key(), List.of(row.row()))
                : files.positionDeletes(List.of(row)));
      }
    }
    files.data(records(table, change(victims, expected))).forEach(commit::addRows);
    commit.commit();
    return byKey ? "equality deletes" : "position deletes";
  }

  private List<Row> victims(ModelTable expected) {
    return random.ints(2, 0, expected.rows.size()).distinct().mapToObj(expected.rows::get).toList();
  }

  /** Deletes the rows, and returns new versions of about half. */
  private List<Row> change(List<Row> victims, ModelTable expected) {
    List<Row> versions = new ArrayList<>();
    for (Row old : victims) {
      expected.delete(old.id());
      if (random.nextBoolean()) {
        Row fresh = model.newRow(random, "foreign");
        versions.add(new Row(old.id(), fresh.region(), fresh.note()));
      }
    }
    versions.forEach(expected::put);
    return versions;
  }

  private static List<Record> records(Table table, List<Row> rows) {
    return rows.stream().map(row -> row.toRecord(table.schema())).toList();
  }
}
