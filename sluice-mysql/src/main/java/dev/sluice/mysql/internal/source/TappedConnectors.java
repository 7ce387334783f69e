package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.internal.EmbeddedConnector;
import io.debezium.config.Configuration;
import io.debezium.connector.binlog.BinlogStreamingChangeEventSource;
import io.debezium.connector.mariadb.MariaDbConnector;
import io.debezium.connector.mariadb.MariaDbConnectorTask;
import io.debezium.connector.mariadb.MariaDbOffsetContext;
import io.debezium.connector.mariadb.MariaDbPartition;
import io.debezium.connector.mysql.MySqlConnector;
import io.debezium.connector.mysql.MySqlConnectorTask;
import io.debezium.connector.mysql.MySqlOffsetContext;
import io.debezium.connector.mysql.MySqlPartition;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.monitor.OffsetActivityMonitor;
import io.debezium.pipeline.monitor.OffsetActivityMonitorService;
import io.debezium.pipeline.spi.OffsetContext;
import io.debezium.pipeline.spi.Partition;
import io.debezium.service.spi.ServiceProvider;
import io.debezium.service.spi.ServiceRegistry;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.connector.Task;

/**
 * Debezium's two connectors, with an {@link EventTap} put on their clients. Debezium makes them by
 * name.
 */
public final class TappedConnectors {
  private TappedConnectors() {}

  /** For MariaDB. */
  public static final class MariaDb extends MariaDbConnector {
    @Override
    public Class<? extends Task> taskClass() {
      return MariaDbTask.class;
    }
  }

  /** For MySQL. */
  public static final class MySql extends MySqlConnector {
    @Override
    public Class<? extends Task> taskClass() {
      return MySqlTask.class;
    }
  }

  /** For MariaDB. */
  public static final class MariaDbTask extends MariaDbConnectorTask {
    private final Hook hook = new Hook();

    @Override
    protected void registerServiceProviders(ServiceRegistry registry) {
      super.registerServiceProviders(registry);
      registry.registerServiceProvider(hook);
    }

    @Override
    protected ChangeEventSourceCoordinator<MariaDbPartition, MariaDbOffsetContext> start(
        Configuration settings) {
      return hook.started(settings, super.start(settings));
    }
  }

  /** For MySQL. */
  public static final class MySqlTask extends MySqlConnectorTask {
    private final Hook hook = new Hook();

    @Override
    protected void registerServiceProviders(ServiceRegistry registry) {
      super.registerServiceProviders(registry);
      registry.registerServiceProvider(hook);
    }

    @Override
    public ChangeEventSourceCoordinator<MySqlPartition, MySqlOffsetContext> start(
        Configuration settings) {
      return hook.started(settings, super.start(settings));
    }
  }

  /**
   * This service is the one that Debezium calls after it has set its client up, and before it
   * connects.
   */
  private static final class Hook
      implements ServiceProvider<OffsetActivityMonitorService>, OffsetActivityMonitorService {
    private final CompletableFuture<Runnable> attach = new CompletableFuture<>();

    <C extends ChangeEventSourceCoordinator<?, ?>> C started(
        Configuration settings, C coordinator) {
      attach.complete(
          () ->
              EmbeddedConnector.shared(settings.getString("name"), EventTap.class)
                  .attach(
                      ((BinlogStreamingChangeEventSource<?, ?>)
                              coordinator.getStreamingSource().orElseThrow())
                          .getBinaryLogClient()));
      return coordinator;
    }

    @Override
    public <P extends Partition, O extends OffsetContext> void register(
        OffsetActivityMonitor<P, O> monitor) {
      attach.join().run();
    }

    @Override
    public <P extends Partition, O extends OffsetContext> void pulse(P partition, O offset) {}

    @Override
    public OffsetActivityMonitorService createService(
        Configuration settings, ServiceRegistry registry) {
      return this;
    }

    @Override
    public Class<OffsetActivityMonitorService> getServiceClass() {
      return OffsetActivityMonitorService.class;
    }
  }
}
