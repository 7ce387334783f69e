package dev.sluice.cli.internal.ingest;

import dev.sluice.cli.internal.command.Flags;
import dev.sluice.ingest.IngestOptions;

/** The options of {@code ingest} that only a database takes. */
final class DatabaseFlags extends Flags<IngestOptions.Builder> {
  DatabaseFlags() {
    flag("--copy-only", "Copy a database's tables, and read no log.")
        .alone(IngestOptions.Builder::copyOnly);
    flag("--copy-connections N", "How many copy at once. Default: one for each core, up to 4.")
        .as(Integer.class, IngestOptions.Builder::copyConnections);
    flag("--slot NAME", "PostgreSQL's replication slot, if someone else manages it.")
        .text(IngestOptions.Builder::slot);
    flag("--publication NAME", "PostgreSQL's publication, if someone else manages it.")
        .text(IngestOptions.Builder::publication);
  }
}
