package dev.sluice.bench.flink;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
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
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/**
 * A job that reads TPC-H {@code lineitem} as upserts, with checkpoints every 30 s, and lacks only a
 * sink. It uses nothing of Iceberg.
 */
public final class LineItemJob {
  public static final RowType TYPE =
      (RowType)
          DataTypes.ROW(
                  DataTypes.FIELD("l_orderkey", DataTypes.BIGINT().notNull()),
                  DataTypes.FIELD("l_partkey", DataTypes.BIGINT().notNull()),
                  DataTypes.FIELD("l_suppkey", DataTypes.BIGINT().notNull()),
                  DataTypes.FIELD("l_linenumber", DataTypes.INT().notNull()),
                  DataTypes.FIELD("l_quantity", DataTypes.DECIMAL(12, 2).notNull()),
                  DataTypes.FIELD("l_extendedprice", DataTypes.DECIMAL(12, 2).notNull()),
                  DataTypes.FIELD("l_discount", DataTypes.DECIMAL(12, 2).notNull()),
                  DataTypes.FIELD("l_tax", DataTypes.DECIMAL(12, 2).notNull()),
                  DataTypes.FIELD("l_returnflag", DataTypes.STRING().notNull()),
                  DataTypes.FIELD("l_linestatus", DataTypes.STRING().notNull()),
                  DataTypes.FIELD("l_shipdate", DataTypes.DATE().notNull()),
                  DataTypes.FIELD("l_commitdate", DataTypes.DATE().notNull()),
                  DataTypes.FIELD("l_receiptdate", DataTypes.DATE().notNull()),
                  DataTypes.FIELD("l_shipinstruct", DataTypes.STRING().notNull()),
                  DataTypes.FIELD("l_shipmode", DataTypes.STRING().notNull()),
                  DataTypes.FIELD("l_comment", DataTypes.STRING().notNull()))
              .getLogicalType();

  private LineItemJob() {}

  public static StreamExecutionEnvironment environment() {
    Configuration settings = new Configuration();
    settings.set(RestartStrategyOptions.RESTART_STRATEGY, "none");
    settings.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    settings.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
    StreamExecutionEnvironment flink =
        StreamExecutionEnvironment.createLocalEnvironment(
            Runtime.getRuntime().availableProcessors(), settings);
    flink.enableCheckpointing(Duration.ofSeconds(30).toMillis());
    flink.getConfig().enableObjectReuse();
    return flink;
  }

  public static DataStream<RowData> rows(String file) {
    // Upserts must stay in order, so one task reads and parses.
    return environment()
        .fromSource(
            FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(file)).build(),
            WatermarkStrategy.noWatermarks(),
            "lineitem")
        .setParallelism(1)
        .flatMap(new Parser(), InternalTypeInfo.of(TYPE))
        .setParallelism(1);
  }

  /** Only the last field is ever quoted, and it holds no quote. */
  private static final class Parser implements FlatMapFunction<String, RowData> {
    private static final long serialVersionUID = 1L;

    private final LogicalTypeRoot[] types;

    Parser() {
      this.types =
          TYPE.getChildren().stream().map(LogicalType::getTypeRoot).toArray(LogicalTypeRoot[]::new);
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

    private static Object value(LogicalTypeRoot type, String text) {
      return switch (type) {
        case BIGINT -> Long.valueOf(text);
        case INTEGER -> Integer.valueOf(text);
        case DECIMAL -> DecimalData.fromBigDecimal(new BigDecimal(text), 12, 2);
        case DATE -> (int) LocalDate.parse(text).toEpochDay();
        default -> StringData.fromString(text);
      };
    }
  }
}
