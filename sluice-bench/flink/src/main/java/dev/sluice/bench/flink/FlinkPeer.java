package dev.sluice.bench.flink;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Collector;
import org.apache.iceberg.DistributionMode;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Upserts TPC-H {@code lineitem} by month through Iceberg's Flink sink, with checkpoints every 30
 * s.
 */
public final class FlinkPeer {
  private static final String COLUMNS =
      "l_orderkey long;l_partkey long;l_suppkey long;l_linenumber int;l_quantity"
          + " decimal(12,2);l_extendedprice decimal(12,2);l_discount decimal(12,2);l_tax"
          + " decimal(12,2);l_returnflag string;l_linestatus string;l_shipdate date;l_commitdate"
          + " date;l_receiptdate date;l_shipinstruct string;l_shipmode string;l_comment string";

  private FlinkPeer() {}

  /** Takes the CSV file and the table's folder, and prints the rows that the table's files hold. */
  public static void main(String[] arguments) throws Exception {
    Schema schema = schema();
    Table table =
        new HadoopTables()
            .create(
                schema, PartitionSpec.builderFor(schema).month("l_shipdate").build(), arguments[1]);
    Configuration settings = new Configuration();
    settings.set(RestartStrategyOptions.RESTART_STRATEGY, "none");
    settings.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    settings.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
    int cores = Runtime.getRuntime().availableProcessors();
    StreamExecutionEnvironment flink =
        StreamExecutionEnvironment.createLocalEnvironment(cores, settings);
    flink.enableCheckpointing(Duration.ofSeconds(30).toMillis());
    flink.getConfig().enableObjectReuse();
    // Upserts must stay in order, so one task reads and parses.
    DataStream<RowData> rows =
        flink
            .fromSource(
                FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(arguments[0]))
                    .build(),
                WatermarkStrategy.noWatermarks(),
                "lineitem")
            .setParallelism(1)
            .flatMap(new Parser(schema), InternalTypeInfo.of(FlinkSchemaUtil.convert(schema)))
            .setParallelism(1);
    IcebergSink.forRowData(rows)
        .tableLoader(TableLoader.fromHadoopTable(arguments[1]))
        .distributionMode(DistributionMode.HASH)
        .writeParallelism(cores)
        .upsert(true)
        // The sink insists on the partition's column.
        .equalityFieldColumns(List.of("l_orderkey", "l_linenumber", "l_shipdate"))
        .append();
    flink.execute();
    table.refresh();
    System.out.println(table.currentSnapshot().summary().get("total-records"));
    System.exit(0);
  }

  private static Schema schema() {
    List<Types.NestedField> fields = new ArrayList<>();
    for (String column : COLUMNS.split(";", -1)) {
      String[] parts = column.split(" ", 2);
      fields.add(
          Types.NestedField.required(
              fields.size() + 1, parts[0], Types.fromPrimitiveString(parts[1])));
    }
    return new Schema(fields);
  }

  /** Only the last field is ever quoted, and it holds no quote. */
  private static final class Parser implements FlatMapFunction<String, RowData> {
    private static final long serialVersionUID = 1L;

    private final Type.TypeID[] types;

    Parser(Schema schema) {
      this.types =
          schema.columns().stream()
              .map(column -> column.type().typeId())
              .toArray(Type.TypeID[]::new);
    }

    @Override
    public void flatMap(String line, Collector<RowData> out) {
      if (line.startsWith("l_orderkey")) {
        return;
      }
      GenericRowData row = new GenericRowData(types.length);
      int start = 0;
      for (int i = 0; i < types.length - 1; i++) {
        int end = line.indexOf(',', start);
        row.setField(i, value(types[i], line.substring(start, end)));
        start = end + 1;
      }
      row.setField(
          types.length - 1, StringData.fromString(line.substring(start + 1, line.length() - 1)));
      out.collect(row);
    }

    private static Object value(Type.TypeID type, String text) {
      return switch (type) {
        case LONG -> Long.valueOf(text);
        case INTEGER -> Integer.valueOf(text);
        case DECIMAL -> DecimalData.fromBigDecimal(new BigDecimal(text), 12, 2);
        case DATE -> (int) LocalDate.parse(text).toEpochDay();
        default -> StringData.fromString(text);
      };
    }
  }
}
