package dev.sluice.cli.internal.load;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.cli.internal.command.CsvFlags;
import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.cli.internal.command.LimitFlags;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.cli.internal.command.Switch;
import dev.sluice.internal.text.OptionText;
import dev.sluice.load.InputFormat;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.SchemaChanges;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code load} reads, and by which rules, whatever it loads into. */
@SuppressWarnings("NullAway.Init")
final class LoadFlags {
  private static final Pattern PATTERN = Pattern.compile("(?s)s3[an]?://.*|.*[*?\\[{].*");

  @Parameters(
      paramLabel = "PATH",
      arity = "1..*",
      description =
          "Files (plain or compressed), folders, quoted globs, s3:// prefixes, or - for standard"
              + " input. Their order is the input order.")
  private List<String> paths;

  @Option(
      names = "--key",
      paramLabel = "COLUMNS",
      description = "The primary key, such as a,b. The table remembers it.")
  private List<String> key = new ArrayList<>();

  @Option(
      names = "--unique",
      paramLabel = "COLUMNS",
      description = "A unique key, which NULL exempts a row from. Repeatable, and remembered.")
  private List<String> uniqueKeys = new ArrayList<>();

  @Option(
      names = "--on-duplicate",
      paramLabel = "ACTION",
      description =
          "replace (the last row wins; default), ignore (the first wins), error, or remove (none"
              + " wins).")
  private OnDuplicate onDuplicate = OnDuplicate.REPLACE;

  @Option(
      names = "--schema",
      paramLabel = "COLUMNS",
      description = "Types, such as 'id long, price decimal(12,2)'. The rest are inferred.")
  private List<String> schema = new ArrayList<>();

  @Option(
      names = "--schema-changes",
      paramLabel = "POLICY",
      description = "evolve (add and widen an existing table's columns), or fail (default).")
  private SchemaChanges schemaChanges = SchemaChanges.FAIL;

  @Option(
      names = "--partition-by",
      paramLabel = "FIELDS",
      description = "Columns, or year(c), month(c), day(c), hour(c), bucket(N, c), truncate(N, c).")
  private List<String> partitionBy = new ArrayList<>();

  @Option(
      names = "--format-version",
      paramLabel = "2|3",
      description = "The Iceberg format of a new table. Default: 2.")
  private @Nullable Integer formatVersion;

  @Option(
      names = "--max-errors",
      paramLabel = "N",
      description = "Set up to N bad rows aside, instead of refusing the load. Default: 0.")
  private @Nullable Long maxErrors;

  @Option(
      names = "--max-error-records",
      paramLabel = "N",
      description = "Record up to N duplicates for 'conflicts'. Default: 10000.")
  private @Nullable Long maxErrorRecords;

  @Option(
      names = "--checksum",
      paramLabel = "on|off",
      description = "Read the files back before committing. Default: on.")
  private Switch checksum = Switch.ON;

  @Option(
      names = "--analyze",
      paramLabel = "on|off",
      description = "Store distinct-value statistics. Default: on.")
  private Switch analyze = Switch.ON;

  @Option(names = "--force", description = "Load files even if the table has loaded them before.")
  private boolean force;

  @Option(
      names = "--assume-no-rollback",
      description = "Trust the record of loaded files where expired history cannot confirm it.")
  private boolean assumeNoRollback;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = FormatName.class,
      description =
          "csv, json, parquet, avro, orc, xlsx or sql. Default: told from each file's content and"
              + " name.")
  private @Nullable InputFormat format;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description = "Of text with no byte-order mark, such as windows-1252 or GBK. Default: UTF-8.")
  private @Nullable Charset encoding;

  @Option(
      names = "--sheet",
      paramLabel = "NAME",
      description = "The sheet of an Excel workbook. Default: the only one that has values.")
  private @Nullable String sheet;

  @Mixin private CsvFlags csv;

  @Mixin private ParquetFlags parquet;

  @Mixin private DumpFlags dumps;

  @Option(
      names = "--delimiter",
      paramLabel = "CHAR",
      description = "One character, or tab. Default: told from each file's name and header.")
  private @Nullable String delimiter;

  @Option(
      names = "--time-zone",
      paramLabel = "ZONE",
      description =
          "The zone of times without an offset, such as UTC. Makes inferred timestamps"
              + " timestamptz.")
  private @Nullable ZoneId timeZone;

  @Mixin private LimitFlags limits;

  LoadRequest request(Invocation sluice, LoadRequest.Builder request) {
    dumps.addTo(request);
    request
        .onDuplicate(onDuplicate)
        .schemaChanges(schemaChanges)
        .checksum(checksum == Switch.ON)
        .analyze(analyze == Switch.ON)
        .force(force)
        .assumeNoRollback(assumeNoRollback);
    for (String path : paths) {
      if (path.equals("-")) {
        request.input(sluice.console().in());
      } else if (path.isEmpty()) {
        throw usage("A path is empty. Write . for the current folder.");
      } else if (PATTERN.matcher(path).matches() && !Files.exists(Path.of(path))) {
        request.input(
            path,
            path.startsWith("s3") && path.contains("://") ? sluice.storageProperties() : Map.of());
      } else {
        request.input(Path.of(path));
      }
    }
    if (!key.isEmpty()) {
      request.key(OptionText.names(String.join(",", key)));
    }
    uniqueKeys.forEach(columns -> request.unique(OptionText.names(columns)));
    schema.forEach(request::schema);
    partitionBy.forEach(request::partitionBy);
    Optional.ofNullable(formatVersion).ifPresent(request::formatVersion);
    Optional.ofNullable(maxErrors).ifPresent(request::maxErrors);
    Optional.ofNullable(maxErrorRecords).ifPresent(request::maxErrorRecords);
    Optional.ofNullable(delimiter).map(Parsing::delimiter).ifPresent(request::delimiter);
    Optional.ofNullable(timeZone).ifPresent(request::timeZone);
    limits.rowSize().ifPresent(request::maxRowSize);
    limits.columns().ifPresent(request::maxColumns);
    limits.expansion().ifPresent(request::maxExpansion);
    limits.depth().ifPresent(request::maxDepth);
    Optional.ofNullable(sheet).ifPresent(request::sheet);
    Optional.ofNullable(format).ifPresent(request::format);
    Optional.ofNullable(encoding).ifPresent(request::encoding);
    return request.csv(csv.options()).parquet(parquet.options()).build();
  }

  /** JSON goes by several names. */
  static final class FormatName implements CommandLine.ITypeConverter<InputFormat> {
    @Override
    public InputFormat convert(String name) {
      return switch (name.toLowerCase(Locale.ROOT)) {
        case "csv" -> InputFormat.CSV;
        case "json", "jsonl", "ndjson" -> InputFormat.JSON;
        case "parquet" -> InputFormat.PARQUET;
        case "avro" -> InputFormat.AVRO;
        case "orc" -> InputFormat.ORC;
        case "xlsx" -> InputFormat.XLSX;
        case "sql" -> InputFormat.SQL;
        default ->
            throw new CommandLine.TypeConversionException(
                "use csv, json, parquet, avro, orc, xlsx or sql");
      };
    }
  }
}
