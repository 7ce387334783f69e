package dev.sluice.cli.internal.ingest;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.verify.SourceDatabase;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The options of {@code ingest}, which are also the keys of a pipeline's source. */
@Command
@SuppressWarnings("NullAway.Init")
public final class IngestFlags {
  @Mixin private TableFlags tables;
  @Mixin private StreamFlags stream;
  @Mixin private DatabaseFlags database;
  @Mixin private FormatFlags format;
  @Mixin private Sources sources;

  @Mixin private AutoMaintenanceFlags maintenance;

  /** Refuses a value that is wrong in itself. */
  public IngestOptions.Builder options() {
    IngestOptions.Builder builder = IngestOptions.builder();
    tables.addTo(builder);
    stream.addTo(builder);
    database.addTo(builder);
    maintenance.build();
    return builder.maxRowSize(format.build().maxRowSize());
  }

  /** Connects to nothing yet. */
  public EventSource source(String address, Invocation sluice, Map<String, String> environment) {
    EventSource source =
        sources.open(address, options().build(), format.build(), sluice, environment);
    Optional<String> given = database.firstGiven();
    if (given.isPresent() && !(source instanceof SourceDatabase)) {
      throw usage(given.get() + " is only for a database.");
    }
    return source;
  }

  /** The tables that were given values of their own. */
  public List<TableIdentifier> namedTables() {
    return tables.named();
  }

  /** Empty if the tables are not to be maintained. */
  public Optional<MaintenanceOptions> maintenance() {
    return maintenance.build();
  }
}
