package dev.sluice.cli.internal.deliver;

import dev.sluice.ByteSize;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.doris.DorisSink;
import dev.sluice.internal.text.OptionText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of a Doris target. */
@SuppressWarnings("NullAway.Init")
public final class DorisFlags {
  @Spec private CommandSpec spec;

  @Option(
      names = "--be-url",
      paramLabel = "URL",
      description = "Load straight into this backend, such as http://be:8040.")
  private @Nullable String backend;

  @Option(
      names = "--query-port",
      paramLabel = "PORT",
      description =
          "The frontends' MySQL port, for SQL; 0 sends SQL over HTTP. Default: look for it.")
  private @Nullable Integer queryPort;

  @Option(
      names = "--compute-group",
      paramLabel = "NAME",
      description = "The compute group that loads, in separated mode. Default: the account's.")
  private @Nullable String computeGroup;

  @Option(
      names = "--format",
      paramLabel = "json|csv",
      description = "How rows are sent. CSV is for flat tables. Default: json.")
  private DorisSink.@Nullable Format format;

  @Option(
      names = "--in-flight",
      paramLabel = "N",
      description = "The most loads at once. Default: 4.")
  private @Nullable Integer inFlight;

  @Option(names = "--connect-timeout", paramLabel = "TIME", description = "Default: 10s.")
  private @Nullable Duration connectTimeout;

  @Option(
      names = "--request-timeout",
      paramLabel = "TIME",
      description = "For a whole request. Default: 300s.")
  private @Nullable Duration requestTimeout;

  @Option(
      names = "--retries",
      paramLabel = "N",
      description = "How often to repeat a failed request. Default: 5.")
  private @Nullable Integer retries;

  @Option(
      names = "--exclude",
      paramLabel = "COLUMNS",
      description = "Columns that are not delivered.")
  private List<String> excluded = new ArrayList<>();

  @Option(
      names = "--column-type",
      paramLabel = "COLUMN=TYPE",
      description = "A column's Doris type, such as 'note=VARCHAR(200)'. Repeatable.")
  private Map<String, String> types = new LinkedHashMap<>();

  @Option(
      names = "--max-string-size",
      paramLabel = "SIZE",
      description = "What the cluster's STRING columns hold. Default: 1m.")
  private @Nullable ByteSize maxStringSize;

  @Option(
      names = "--replication",
      paramLabel = "N",
      description = "The copies of a new table. Default: the cluster's, usually 3.")
  private @Nullable Integer replication;

  @Option(
      names = "--buckets",
      paramLabel = "N",
      description = "The buckets of a new table. Default: AUTO.")
  private @Nullable Integer buckets;

  @Option(
      names = "--partitions",
      paramLabel = "SQL",
      description = "The PARTITION BY clause of a new table.")
  private @Nullable String partitions;

  /** The name of one of these options that the command line has. */
  Optional<String> firstGiven() {
    return spec.options().stream()
        .filter(option -> !option.originalStringValues().isEmpty())
        .map(OptionSpec::longestName)
        .findFirst();
  }

  /** The columns that the options name. */
  List<String> columns() {
    return Stream.concat(
            Parsing.names(excluded).stream(), types.keySet().stream().map(OptionText::unquote))
        .toList();
  }

  DorisSink.Builder builder(String uri, Map<String, String> environment) {
    DorisSink.Builder sink = DorisSink.to(uri).environment(environment);
    Optional.ofNullable(backend).ifPresent(sink::beUrl);
    Optional.ofNullable(queryPort).ifPresent(sink::queryPort);
    Optional.ofNullable(computeGroup).ifPresent(sink::computeGroup);
    Optional.ofNullable(format).ifPresent(sink::format);
    Optional.ofNullable(inFlight).ifPresent(sink::inFlight);
    Optional.ofNullable(connectTimeout).ifPresent(sink::connectTimeout);
    Optional.ofNullable(requestTimeout).ifPresent(sink::requestTimeout);
    Optional.ofNullable(retries).ifPresent(sink::retries);
    Optional.ofNullable(maxStringSize).ifPresent(sink::maxStringSize);
    Optional.ofNullable(replication).ifPresent(sink::replication);
    Optional.ofNullable(buckets).ifPresent(sink::buckets);
    Optional.ofNullable(partitions).ifPresent(sink::partitions);
    Parsing.names(excluded).forEach(sink::exclude);
    types.forEach((column, type) -> sink.columnType(OptionText.unquote(column), type));
    return sink;
  }
}
