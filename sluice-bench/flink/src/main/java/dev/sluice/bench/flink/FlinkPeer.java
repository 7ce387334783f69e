package dev.sluice.bench.flink;

import java.util.List;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.DistributionMode;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.hadoop.HadoopTables;

/** Upserts the {@link LineItemJob}'s rows by month through Iceberg's Flink sink. */
public final class FlinkPeer {
  private FlinkPeer() {}

  /** Takes the CSV file and the table's folder, and prints the rows that the table's files hold. */
  public static void main(String[] arguments) throws Exception {
    upsert(LineItemJob.rows(arguments[0]), arguments[1], true);
  }

  /** Runs the job into a new table in a folder, prints the rows that its files hold, and exits. */
  public static void upsert(DataStream<RowData> rows, String folder, boolean byMonth)
      throws Exception {
    Schema schema =
        FlinkSchemaUtil.convert(
            ResolvedSchema.physical(
                LineItemJob.TYPE.getFieldNames(),
                LineItemJob.TYPE.getChildren().stream().map(DataTypes::of).toList()));
    PartitionSpec spec =
        byMonth
            ? PartitionSpec.builderFor(schema).month("l_shipdate").build()
            : PartitionSpec.unpartitioned();
    Table table = new HadoopTables().create(schema, spec, folder);
    IcebergSink.forRowData(rows)
        .tableLoader(TableLoader.fromHadoopTable(folder))
        .distributionMode(DistributionMode.HASH)
        .writeParallelism(rows.getExecutionEnvironment().getParallelism())
        .upsert(true)
        // The sink insists on the partition's column.
        .equalityFieldColumns(
            byMonth
                ? List.of("l_orderkey", "l_linenumber", "l_shipdate")
                : List.of("l_orderkey", "l_linenumber"))
        .append();
    rows.getExecutionEnvironment().execute();
    table.refresh();
    System.out.println(table.currentSnapshot().summary().get("total-records"));
    System.exit(0);
  }
}
