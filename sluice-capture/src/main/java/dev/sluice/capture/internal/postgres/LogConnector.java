package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.sluice.cdc.Oversized;
import dev.sluice.cdc.internal.EmbeddedConnector;
import dev.sluice.cdc.internal.IdleGate;
import dev.sluice.connector.Deadline;
import io.debezium.DebeziumException;
import io.debezium.config.Configuration;
import io.debezium.connector.common.CdcSourceTaskContext;
import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorTask;
import io.debezium.connector.postgresql.PostgresOffsetContext;
import io.debezium.connector.postgresql.PostgresPartition;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.jdbc.JdbcConfiguration;
import io.debezium.jdbc.JdbcConnection;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.relational.Column;
import io.debezium.relational.TableId;
import io.debezium.relational.Tables;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Debezium's PostgreSQL connector, with two differences: it passes values on as {@linkplain
 * TextRelations text}, and it confirms the slot only when told to. Debezium makes it by its name.
 */
public final class LogConnector extends PostgresConnector {
  /** What the connector's threads share with the reader's. */
  static final class Link {
    /** Stands for an unchanged value. Being random, it is in no table. */
    final String placeholder = UUID.randomUUID().toString();

    /** One for each record whose table {@link TextRelations#namesPartition}, in their order. */
    final Queue<Long> partitions = new ConcurrentLinkedQueue<>();

    final IdleGate gate = new IdleGate();

    private final Address address;
    private final AtomicBoolean used = new AtomicBoolean();
    private volatile @Nullable BoundedMessages stream;
    private volatile @Nullable ChangeEventSourceCoordinator<?, ?> coordinator;

    Link(Address address) {
      this.address = address;
    }

    private Connection connect(Map<String, String> properties) throws SQLException {
      Backend backend = Backend.open(address, properties, List.of());
      if (properties.containsKey("replication")) {
        stream = backend.messages();
      }
      return backend.connection();
    }

    /** Called before each change is decoded. The connector would hold four large rows at once. */
    void awaitRoom() {
      try {
        if (Oversized.VALUE.isNear(requireNonNull(stream).lastLength())) {
          gate.pass();
        }
      } catch (InterruptedIOException e) {
        throw new UncheckedIOException(e);
      }
    }

    void confirm(long lsn) {
      ChangeEventSourceCoordinator<?, ?> running = coordinator;
      try {
        if (running != null) {
          running.commitOffset(Map.of(), Map.of("lsn_commit", lsn));
        }
      } catch (RuntimeException e) {
        // The lake has the batch all the same, and the reader hears of a broken connection itself.
        LoggerFactory.getLogger(LogConnector.class).debug("Could not confirm the slot", e);
      }
    }

    void detach() {
      coordinator = null;
    }
  }

  /**
   * Well within the time after which either side gives up on the other's silence. The server
   * answers each status, and so an idle stream is not silent.
   */
  private static Duration statusInterval() {
    return Deadline.limit().dividedBy(20);
  }

  static Map<String, String> settings(String slot, Link link) {
    return Map.ofEntries(
        Map.entry("connector.class", LogConnector.class.getName()),
        Map.entry("database.connection.factory.class", Connections.class.getName()),
        Map.entry("database.dbname", link.address.database()),
        // These must be set, and are never used.
        Map.entry("database.hostname", "unused.invalid"),
        Map.entry("database.user", "unused"),
        Map.entry("plugin.name", "pgoutput"),
        Map.entry("slot.name", slot),
        Map.entry("slot.max.retries", "0"),
        Map.entry("publication.name", slot),
        Map.entry("publication.autocreate.mode", "disabled"),
        Map.entry("snapshot.mode", "no_data"),
        Map.entry("table.include.list", TextRelations.SCHEMA + "\\..*"),
        Map.entry("unavailable.value.placeholder", link.placeholder),
        Map.entry("message.prefix.exclude.list", "(?s).*"),
        // The driver is not to confirm anything by itself.
        Map.entry("lsn.flush.mode", "connector"),
        Map.entry("status.update.interval.ms", Long.toString(statusInterval().toMillis())),
        // A heartbeat is how the last commit is heard of when no change follows it.
        Map.entry("heartbeat.interval.ms", "100"));
  }

  @Override
  public void start(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("database." + Connections.LINK, requireNonNull(settings.get("name")));
    super.start(all);
  }

  @Override
  protected void validateConnection(Map<String, ConfigValue> values, Configuration config) {
    // The preflight has done so.
  }

  @Override
  public Class<? extends Task> taskClass() {
    return LogTask.class;
  }

  /** Opens the connector's connections, so that no secret is among its settings. */
  public static final class Connections implements JdbcConnection.ConnectionFactory {
    private static final String LINK = "link";

    @Override
    public Connection connect(JdbcConfiguration config) throws SQLException {
      Map<String, String> more = new HashMap<>(config.asMap());
      more.keySet().retainAll(Set.of("replication", "preferQueryMode", "assumeMinServerVersion"));
      return EmbeddedConnector.shared(config.getString(LINK), Link.class).connect(more);
    }
  }

  /** The connector's one task. */
  public static final class LogTask extends PostgresConnectorTask {
    private @Nullable CdcSourceTaskContext<PostgresConnectorConfig> taskContext;

    @Override
    public CdcSourceTaskContext<PostgresConnectorConfig> preStart(Configuration config) {
      taskContext = super.preStart(config);
      return taskContext;
    }

    private static Link link(Configuration config) {
      return EmbeddedConnector.shared(config.getString("name"), Link.class);
    }

    @Override
    public ChangeEventSourceCoordinator<PostgresPartition, PostgresOffsetContext> start(
        Configuration config) {
      Link link = link(config);
      if (link.used.getAndSet(true)) {
        throw new DebeziumException("the connection was lost");
      }
      ChangeEventSourceCoordinator<PostgresPartition, PostgresOffsetContext> started =
          super.start(config);
      link.coordinator = started;
      return started;
    }

    @Override
    public void performCommit() {
      // Only the lake's checkpoint moves the slot.
    }

    @Override
    protected ReplicationConnection buildReplicationConnection(
        PostgresConnection general, PostgresSchema schema, PostgresConnectorConfig config)
        throws SQLException {
      return ReplicationConnection.builder(config)
          .withSlot(config.slotName())
          .withPublication(config.publicationName())
          .withPublicationAutocreateMode(PostgresConnectorConfig.AutoCreateMode.DISABLED)
          .withPlugin(PostgresConnectorConfig.LogicalDecoder.PGOUTPUT)
          .dropSlotOnClose(false)
          .statusUpdateInterval(statusInterval())
          .withTypeRegistry(general.getTypeRegistry())
          .withSchema(
              new TextRelations(
                  requireNonNull(taskContext),
                  schema,
                  link(requireNonNull(taskContext).getRawConfig())))
          .jdbcMetadataConnection(new NoCatalog(config))
          .build();
    }
  }

  /** The catalog is as of now, and so says nothing true of a table in the log. */
  private static final class NoCatalog extends PostgresConnection {
    NoCatalog(PostgresConnectorConfig config) {
      super(config.getJdbcConfig(), "sluice");
    }

    @Override
    public List<Column> getTableColumnsForDecoder(TableId table, Tables.ColumnNameFilter filter) {
      return List.of();
    }

    @Override
    public List<String> readPrimaryKeyNames(DatabaseMetaData metadata, TableId table) {
      return new ArrayList<>();
    }

    @Override
    public List<String> readTableUniqueIndices(DatabaseMetaData metadata, TableId table) {
      return new ArrayList<>();
    }
  }
}
