package example.connectors;

import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableWriter;
import dev.sluice.lake.Lake;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;

/** A log that only grows. {@code 7=Ada} gives the id 7 a name, and {@code 7=} deletes it. */
record NamesSource(String id, List<String> log) implements EventSource {
  private static final Schema COLUMNS =
      new Schema(
          Types.NestedField.required(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "name", Types.StringType.get()));

  @Override
  public void run(Ingestion ingestion) {
    TableWriter names =
        ingestion.writer(
            SourceTable.of(
                Lake.tableName("crm.names"), COLUMNS, List.of("id"), SourceTable.Columns.ORDERED));
    int next = ingestion.savedState().map(Integer::parseInt).orElse(0);
    while (next < log.size() && !Thread.currentThread().isInterrupted()) {
      String[] entry = log.get(next).split("=", 2);
      GenericRecord row = GenericRecord.create(COLUMNS);
      row.setField("id", Long.parseLong(entry[0]));
      row.setField("name", entry[1]);
      Position position = new Position("log", next++, 0);
      if (entry[1].isEmpty()) {
        names.delete(position, row);
      } else {
        names.insert(position, row);
      }
      if (ingestion.isCommitDue()) {
        ingestion.commit(Integer.toString(next), () -> {});
      }
    }
    ingestion.commit(Integer.toString(next), () -> {});
  }
}
