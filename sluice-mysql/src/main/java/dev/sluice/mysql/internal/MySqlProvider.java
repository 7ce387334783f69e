package dev.sluice.mysql.internal;

import dev.sluice.capture.MySqlSource;
import dev.sluice.deliver.SinkProvider;
import dev.sluice.deliver.TableSink;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.SourceProvider;
import dev.sluice.sql.MySqlTarget;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;

/** MySQL's source and sink, by their addresses. */
public final class MySqlProvider implements SourceProvider, SinkProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("mysql", "mariadb");
  }

  @Override
  public EventSource source(String address, Map<String, String> environment) {
    return MySqlSource.of(address, environment);
  }

  @Override
  public TableSink sink(String address, TableIdentifier table, Map<String, String> environment) {
    MySqlTarget server = MySqlTarget.of(address, environment);
    return (server.namesTable() ? server : server.withTable(table.name())).sink();
  }
}
