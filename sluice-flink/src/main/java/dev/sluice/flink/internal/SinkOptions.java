package dev.sluice.flink.internal;

import dev.sluice.ByteSize;
import dev.sluice.OptionNames;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.SchemaPolicy;
import dev.sluice.internal.io.Closer;
import dev.sluice.lake.Lake;
import dev.sluice.maintain.MaintenanceOptions;
import java.util.Optional;
import org.apache.flink.configuration.MemorySize;

/** What a sink's builder has gathered. */
public record SinkOptions(
    CatalogOptions catalog,
    String sourceId,
    int formatVersion,
    SchemaPolicy policy,
    String rateLimit,
    MemorySize maxRowSize,
    boolean assumeNoRollback,
    boolean maintain,
    OptionNames names)
    implements Setup.Options {
  @Override
  public IngestOptions ingest() {
    return IngestOptions.builder()
        .sourceId(sourceId)
        .formatVersion(formatVersion)
        .schemaChanges(policy)
        .rateLimit(null, rateLimit)
        .maxRowSize(new ByteSize(maxRowSize.getBytes()))
        .assumeNoRollback(assumeNoRollback)
        .build();
  }

  @Override
  public Optional<MaintenanceOptions> maintenance() {
    return maintain ? Optional.of(MaintenanceOptions.DEFAULTS) : Optional.empty();
  }

  @Override
  public Lake open(Closer closer) {
    return catalog.open(System.getenv(), closer);
  }
}
