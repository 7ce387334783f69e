package dev.sluice.contract;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** A table of ids and names, changed through Iceberg's own writers. */
public record Orders(Table table) {
  public static final List<NestedField> COLUMNS =
      List.of(
          NestedField.required(1, "id", Types.LongType.get()),
          NestedField.optional(2, "name", Types.StringType.get()));
  public static final Schema KEYED = new Schema(COLUMNS, Set.of(1));
  public static final Schema KEYLESS = new Schema(COLUMNS);

  /** Adds the ids from the first up to, and without, the second. */
  public long append(long from, long to) {
    table.refresh();
    table.newAppend().appendFile(file(from, to, "new")).commit();
    return head();
  }

  public long appendOn(String branch, long from, long to) {
    table.refresh();
    table.newAppend().appendFile(file(from, to, "new")).toBranch(branch).commit();
    return table.snapshot(branch).snapshotId();
  }

  /** Replaces all of the table's rows. */
  public long overwrite(long from, long to, String name) {
    table.refresh();
    table
        .newOverwrite()
        .overwriteByRowFilter(Expressions.alwaysTrue())
        .addFile(file(from, to, name))
        .commit();
    return head();
  }

  /** Drops {@code name}, adds it again, and replaces all rows, in one commit. */
  public void replaceName(long from, long to, String name) {
    table.refresh();
    Transaction change = table.newTransaction();
    change.updateSchema().deleteColumn("name").commit();
    change.updateSchema().addColumn("name", Types.StringType.get()).commit();
    change
        .newOverwrite()
        .overwriteByRowFilter(Expressions.alwaysTrue())
        .addFile(new Orders(change.table()).file(from, to, name))
        .commit();
    change.commitTransaction();
  }

  /** Rewrites the table, which holds these ids as they were appended, into one file. */
  public void compact(long from, long to) throws IOException {
    table.refresh();
    RewriteFiles rewrite = table.newRewrite().addFile(file(from, to, "new"));
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      tasks.forEach(task -> rewrite.deleteFile(task.file()));
    }
    rewrite.commit();
  }

  /** Removes the file that a snapshot added. */
  public void remove(long snapshot) {
    table.refresh();
    DeleteFiles delete = table.newDelete();
    SnapshotChanges.builderFor(table)
        .snapshot(table.snapshot(snapshot))
        .build()
        .addedDataFiles()
        .forEach(delete::deleteFile);
    delete.commit();
  }

  public void expireAll() {
    table.refresh();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
  }

  public long head() {
    table.refresh();
    return table.currentSnapshot().snapshotId();
  }

  public DataFile file(long from, long to, String name) {
    OutputFile out =
        table
            .io()
            .newOutputFile(
                table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet"));
    try {
      DataWriter<Record> writer =
          Parquet.writeData(out)
              .forTable(table)
              .createWriterFunc(GenericParquetWriter::create)
              .build();
      try (writer) {
        for (long id = from; id < to; id++) {
          Record row = GenericRecord.create(table.schema());
          row.set(0, id);
          row.set(1, name + " " + id);
          writer.write(row);
        }
      }
      return writer.toDataFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
