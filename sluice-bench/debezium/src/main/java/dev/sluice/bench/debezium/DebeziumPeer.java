package dev.sluice.bench.debezium;

import dev.sluice.bench.flink.FlinkPeer;
import dev.sluice.bench.flink.LineItemJob;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.math.BigDecimal;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.types.RowKind;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;

/**
 * Debezium's engine reads updates of line items from PostgreSQL, and Iceberg's Flink sink upserts
 * them. They meet in one process, with no Kafka and no JSON between them.
 */
public final class DebeziumPeer {
  private static final BlockingQueue<Struct> ROWS = new ArrayBlockingQueue<>(16_384);

  private DebeziumPeer() {}

  /** Takes the server's port and password, the number of changes, and the table's folder. */
  public static void main(String[] arguments) throws Exception {
    DebeziumEngine<?> engine =
        DebeziumEngine.create(Connect.class)
            .using(settings(arguments[0], arguments[1]))
            .notifying(
                (events, committer) -> {
                  for (var event : events) {
                    ROWS.put(((Struct) event.value().value()).getStruct("after"));
                    committer.markProcessed(event);
                  }
                  committer.markBatchFinished();
                })
            .using(
                (success, message, error) -> {
                  System.err.println(message);
                  System.exit(1);
                })
            .build();
    new Thread(engine).start();
    FlinkPeer.upsert(
        LineItemJob.environment()
            .fromSequence(1, Long.parseLong(arguments[2]))
            .setParallelism(1)
            .map(number -> convert(ROWS.take()), InternalTypeInfo.of(LineItemJob.TYPE))
            .setParallelism(1),
        arguments[3],
        false);
  }

  private static Properties settings(String port, String password) {
    Properties settings = new Properties();
    settings.put("name", "peer");
    settings.put("topic.prefix", "peer");
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", port);
    settings.put("database.user", "admin");
    settings.put("database.password", password);
    settings.put("database.dbname", "bench");
    settings.put("plugin.name", "pgoutput");
    settings.put("slot.name", "debezium");
    settings.put("publication.name", "peers");
    // No snapshot of any kind, so that it reads the slot from its start.
    settings.put("snapshot.mode", "configuration_based");
    settings.put("snapshot.mode.configuration.based.start.stream", "true");
    settings.put("max.batch.size", "8192");
    settings.put("max.queue.size", "32768");
    settings.put("poll.interval.ms", "10");
    return settings;
  }

  private static RowData convert(Struct after) {
    List<Field> fields = after.schema().fields();
    GenericRowData row = new GenericRowData(RowKind.UPDATE_AFTER, fields.size());
    for (Field field : fields) {
      Object value = after.get(field);
      row.setField(
          field.index(),
          value instanceof BigDecimal number
              ? DecimalData.fromBigDecimal(number, 12, 2)
              : value instanceof String text ? StringData.fromString(text) : value);
    }
    return row;
  }
}
