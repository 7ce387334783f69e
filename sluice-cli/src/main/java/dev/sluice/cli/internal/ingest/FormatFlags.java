package dev.sluice.cli.internal.ingest;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.cli.internal.command.CsvFlags;
import dev.sluice.cli.internal.command.Flags;
import dev.sluice.cli.internal.command.LimitFlags;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.ingest.EventFormat;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The options of {@code ingest} that say how the text of events is read. */
public final class FormatFlags extends Flags<EventFormat.Builder> {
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

  public FormatFlags() {
    flag(
            "--format FORMAT",
            "debezium, flattened, canal, maxwell, avro, jsonl or csv. Default: told from the"
                + " content.")
        .as(EventFormat.Kind.class, EventFormat.Builder::kind);
    flag("--schema-registry URL", "Where the schemas of a topic's Avro are.")
        .text(EventFormat.Builder::schemaRegistry);
    flag(
            "--decimal-mode MODE",
            "How events with no schema write decimals: precise (base64) or string.")
        .as(EventFormat.DecimalMode.class, EventFormat.Builder::decimalMode);
    flag(
            "--time-unit [COLUMN=]UNIT",
            "What times count in events with no schema: s, ms, us or ns. Repeatable.")
        .each(String.class, FormatFlags::timeUnit);
    flag(
            "--infinity ACTION",
            "For infinite dates: refuse (default), or clamp to the years 1 and 9999.")
        .as(EventFormat.Infinity.class, EventFormat.Builder::infinity);
    flag(
            "--unavailable-value TEXT",
            "The connector's unavailable.value.placeholder, if it has its own.")
        .text(EventFormat.Builder::unavailableValue);
    flag(
            "--encoding NAME",
            "Of files with no byte-order mark, such as windows-1252 or GBK. Default: UTF-8.")
        .as(Charset.class, EventFormat.Builder::encoding);
    flag(
            "--delimiter CHAR",
            "Of CSV: one character, or tab. Default: told from each file's name and header.")
        .text((format, text) -> format.delimiter(Parsing.delimiter(text)));
    flag(
            "--time-zone ZONE",
            "The zone of times without an offset in CSV, JSON Lines and Canal, such as UTC.")
        .as(ZoneId.class, EventFormat.Builder::timeZone);
    flag(
            "--change-column NAME",
            "The column of CSV or JSON Lines whose tags, such as I, U and D, say what happened.")
        .text(EventFormat.Builder::changeColumn);
    flag(
            "--partition-folders on|off",
            "Give plain rows a column for each folder named like day=2025-03-04. Default: on.")
        .onOff(EventFormat.Builder::partitionFolders);
    CsvFlags csv = new CsvFlags();
    include(csv, format -> format.csv(csv.options()));
    include(
        new LimitFlags<>(
            EventFormat.Builder::maxRowSize,
            EventFormat.Builder::maxColumns,
            EventFormat.Builder::maxDepth,
            EventFormat.Builder::maxExpansion));
  }

  public EventFormat build() {
    return addTo(EventFormat.builder()).build();
  }

  private static void timeUnit(EventFormat.Builder format, String text) {
    int equals = text.lastIndexOf('=');
    TimeUnit unit = UNITS.get(text.substring(equals + 1).toLowerCase(Locale.ROOT));
    if (unit == null) {
      throw usage("--time-unit must be s, ms, us or ns, or COLUMN= and one of them.");
    }
    format.timeUnit(equals < 0 ? null : text.substring(0, equals), unit);
  }
}
