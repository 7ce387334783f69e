package dev.sluice.capture.internal.postgres;

import dev.sluice.capture.PostgresSource;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.SourceProvider;
import java.util.Map;
import java.util.Set;

/** PostgreSQL's source, by its address. */
public final class PostgresProvider implements SourceProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("postgres", "postgresql");
  }

  @Override
  public EventSource source(String address, Map<String, String> environment) {
    return PostgresSource.of(address, environment);
  }
}
