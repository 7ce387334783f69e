package example.first;

import dev.sluice.flink.SinkTable;
import dev.sluice.flink.SluiceSink;
import dev.sluice.ingest.SchemaPolicy;
import java.util.Map;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * The examples of docs/flink.md and docs/flink-moving.md in the first release. They are compiled
 * and never run. If they stop compiling, so do users' jobs: mend the sink, and leave this file
 * alone.
 */
final class FlinkExamples {
  void theSink(DataStream<RowData> changes, RowType rowType) {
    SinkTable orders =
        SinkTable.of("shop.orders", rowType).key("order_id").partitionBy("day(created_at)");
    changes
        .sinkTo(
            SluiceSink.to(orders)
                .catalog(Map.of("catalog-type", "rest", "uri", "https://catalog"))
                .build())
        .uid("orders");
  }

  /** The pages give the calls from here on in their text and tables. */
  SluiceSink<RowData> routed(String sourceId, SinkTable table, RowData row) {
    return SluiceSink.<RowData>routed(sourceId, (element, out) -> out.accept(table, row)).build();
  }

  void options(DataStream<RowData> rows, SinkTable table, Map<String, String> options) {
    rows.sinkTo(
            SluiceSink.to(table)
                .catalog(options)
                .formatVersion(3)
                .memory(MemorySize.ofMebiBytes(256))
                .sourceId("orders")
                .rateLimit("5000")
                .schemaChanges(SchemaPolicy.FAIL)
                .maxRowSize(MemorySize.ofMebiBytes(16))
                .assumeNoRollback(true)
                .build())
        .uid("orders")
        .setParallelism(8);
  }
}
