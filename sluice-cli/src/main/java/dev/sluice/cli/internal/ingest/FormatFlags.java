package dev.sluice.cli.internal.ingest;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.cli.internal.command.CsvFlags;
import dev.sluice.cli.internal.command.LimitFlags;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.cli.internal.command.Switch;
import dev.sluice.ingest.EventFormat;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of {@code ingest} that say how the text of events is read. */
@SuppressWarnings("NullAway.Init")
public final class FormatFlags {
  private static final Map<String, TimeUnit> UNITS =
      Map.of(
          "s",
          TimeUnit.SECONDS,
          "ms",
          TimeUnit.MILLISECONDS,
          "us",
          TimeUnit.MICROSECONDS,
          "ns",
          TimeUnit.NANOSECONDS);

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description =
          "debezium, flattened, canal, maxwell, avro, jsonl or csv. Default: told from the"
              + " content.")
  private EventFormat.Kind kind = EventFormat.Kind.AUTO;

  @Option(
      names = "--schema-registry",
      paramLabel = "URL",
      description = "Where the schemas of a topic's Avro are.")
  private @Nullable String schemaRegistry;

  @Option(
      names = "--decimal-mode",
      paramLabel = "MODE",
      description = "How events with no schema write decimals: precise (base64) or string.")
  private EventFormat.@Nullable DecimalMode decimalMode;

  @Option(
      names = "--time-unit",
      paramLabel = "[COLUMN=]UNIT",
      description = "What times count in events with no schema: s, ms, us or ns. Repeatable.")
  private List<String> timeUnits = new ArrayList<>();

  @Option(
      names = "--infinity",
      paramLabel = "ACTION",
      description = "For infinite dates: refuse (default), or clamp to the years 1 and 9999.")
  private EventFormat.Infinity infinity = EventFormat.Infinity.REFUSE;

  @Option(
      names = "--unavailable-value",
      paramLabel = "TEXT",
      description = "The connector's unavailable.value.placeholder, if it has its own.")
  private @Nullable String unavailableValue;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description =
          "Of files with no byte-order mark, such as windows-1252 or GBK. Default: UTF-8.")
  private @Nullable Charset encoding;

  @Option(
      names = "--delimiter",
      paramLabel = "CHAR",
      description =
          "Of CSV: one character, or tab. Default: told from each file's name and header.")
  private @Nullable String delimiter;

  @Option(
      names = "--time-zone",
      paramLabel = "ZONE",
      description =
          "The zone of times without an offset in CSV, JSON Lines and Canal, such as UTC.")
  private @Nullable ZoneId timeZone;

  @Option(
      names = "--change-column",
      paramLabel = "NAME",
      description =
          "The column of CSV or JSON Lines whose tags, such as I, U and D, say what happened.")
  private @Nullable String changeColumn;

  @Option(
      names = "--partition-folders",
      paramLabel = "on|off",
      description =
          "Give plain rows a column for each folder named like day=2025-03-04. Default: on.")
  private Switch partitionFolders = Switch.ON;

  @Mixin private CsvFlags csv;

  @Mixin private LimitFlags limits;

  public EventFormat build() {
    EventFormat.Builder format = EventFormat.builder().kind(kind).infinity(infinity);
    Optional.ofNullable(schemaRegistry).ifPresent(format::schemaRegistry);
    Optional.ofNullable(decimalMode).ifPresent(format::decimalMode);
    for (String text : timeUnits) {
      int equals = text.lastIndexOf('=');
      TimeUnit unit = UNITS.get(text.substring(equals + 1).toLowerCase(Locale.ROOT));
      if (unit == null) {
        throw usage("--time-unit must be s, ms, us or ns, or COLUMN= and one of them.");
      }
      format.timeUnit(equals < 0 ? null : text.substring(0, equals), unit);
    }
    Optional.ofNullable(unavailableValue).ifPresent(format::unavailableValue);
    Optional.ofNullable(encoding).ifPresent(format::encoding);
    Optional.ofNullable(delimiter).map(Parsing::delimiter).ifPresent(format::delimiter);
    Optional.ofNullable(timeZone).ifPresent(format::timeZone);
    limits.rowSize().ifPresent(format::maxRowSize);
    limits.columns().ifPresent(format::maxColumns);
    limits.expansion().ifPresent(format::maxExpansion);
    limits.depth().ifPresent(format::maxDepth);
    Optional.ofNullable(changeColumn).ifPresent(format::changeColumn);
    return format.csv(csv.options()).partitionFolders(partitionFolders == Switch.ON).build();
  }
}
