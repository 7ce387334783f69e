package dev.sluice.cli.internal.ingest;

import dev.sluice.ByteSize;
import dev.sluice.ingest.IngestOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code ingest} that say how a stream is read and committed. */
public final class StreamFlags {
  @Option(names = "--follow", description = "Wait for more at the end of the input, until stopped.")
  private boolean follow;

  @Option(
      names = "--commit-interval",
      paramLabel = "TIME",
      description = "How often to commit. Default: 30s.")
  private Duration commitInterval = Duration.ofSeconds(30);

  @Option(names = "--commit-rows", paramLabel = "N", description = "Also commit after N events.")
  private @Nullable Long commitRows;

  @Option(
      names = "--commit-size",
      paramLabel = "SIZE",
      description = "Also commit when the rows are this large. Default: 256m.")
  private @Nullable ByteSize commitSize;

  @Option(
      names = "--rate-limit",
      paramLabel = "[DB.TABLE=]LIMIT",
      description = "Rows a second such as 5000, bytes such as 20mb, auto or off (default).")
  private List<String> rateLimits = new ArrayList<>();

  @Option(
      names = "--dead-letter",
      paramLabel = "DB.TABLE",
      description = "Store bad events in this table, instead of stopping.")
  private @Nullable TableIdentifier deadLetter;

  @Option(
      names = "--source-id",
      paramLabel = "NAME",
      description =
          "The name under which the lake keeps the position. Standard input needs one to resume.")
  private @Nullable String sourceId;

  @Option(
      names = "--assume-no-rollback",
      description = "Trust a table's position where expired history cannot confirm it.")
  private boolean assumeNoRollback;

  public void addTo(IngestOptions.Builder options) {
    options.follow(follow).assumeNoRollback(assumeNoRollback);
    options.commitInterval(commitInterval);
    Optional.ofNullable(commitRows).ifPresent(options::commitRows);
    Optional.ofNullable(commitSize).ifPresent(options::commitSize);
    Optional.ofNullable(deadLetter).ifPresent(options::deadLetter);
    Optional.ofNullable(sourceId).ifPresent(options::sourceId);
    rateLimits.stream()
        .map(TableValue::parse)
        .forEach(limit -> options.rateLimit(limit.table().orElse(null), limit.value()));
  }
}
