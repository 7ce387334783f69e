package dev.sluice.ingest;

import static dev.sluice.connector.Errors.check;
import static dev.sluice.internal.text.OptionChecks.checkDelimiter;
import static dev.sluice.internal.text.OptionChecks.checkDepth;
import static java.util.Objects.requireNonNull;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.internal.IngestSettings;
import dev.sluice.internal.formats.bytes.UnpackLimits;
import dev.sluice.load.CsvOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * How the text of events is to be read, where the text itself cannot say. Immutable. Each option
 * matches the flag of {@code sluice ingest} with its name.
 */
public final class EventFormat {
  /** Every option at its default. */
  public static final EventFormat DEFAULTS = builder().build();

  /** What a line or a message holds. */
  public enum Kind {
    /** What each message of a topic shows. For a file, what its name or its first lines show. */
    AUTO,
    /** Debezium's JSON, with or without its schema. A tombstone changes nothing. */
    DEBEZIUM,
    /** Debezium's JSON after {@code ExtractNewRecordState}. A tombstone deletes its key. */
    FLATTENED,
    JSONL,
    CSV,
    /** The flat JSON messages of Alibaba's Canal, or TiCDC's {@code canal-json}. */
    CANAL,
    /** The JSON of Maxwell's daemon, or TiCDC's {@code maxwell}. */
    MAXWELL,
    /** Debezium's events in Avro, in a topic. It needs a {@link Builder#schemaRegistry}. */
    AVRO
  }

  /** How an event with no schema writes a decimal as a string: Debezium's mode of this name. */
  public enum DecimalMode {
    /** Base64 of the unscaled value. The scale is taken to be the column's. */
    PRECISE,
    STRING
  }

  /** What becomes of an infinite date or timestamp, which Iceberg cannot hold. */
  public enum Infinity {
    REFUSE,
    /** It is stored as the first moment of the year 1, or the last of the year 9999. */
    CLAMP
  }

  private final Kind kind;
  private final @Nullable DecimalMode decimalMode;
  private final Map<String, TimeUnit> timeUnits;
  private final Infinity infinity;
  private final String unavailableValue;
  private final ByteSize maxRowSize;
  private final int maxColumns;
  private final int maxDepth;
  private final int maxExpansion;
  private final CsvOptions csv;
  private final @Nullable String changeColumn;
  private final boolean partitionFolders;
  final @Nullable Character delimiter;
  private final @Nullable Charset encoding;
  final @Nullable ZoneId timeZone;
  private final @Nullable URI schemaRegistry;

  private EventFormat(Builder builder) {
    this.kind = builder.kind;
    this.decimalMode = builder.decimalMode;
    this.timeUnits = Map.copyOf(builder.timeUnits);
    this.infinity = builder.infinity;
    this.unavailableValue = builder.unavailableValue;
    this.maxRowSize = builder.maxRowSize;
    this.maxColumns = builder.maxColumns;
    this.maxDepth = builder.maxDepth;
    this.maxExpansion = builder.maxExpansion;
    this.csv = builder.csv;
    this.changeColumn = builder.changeColumn;
    this.partitionFolders = builder.partitionFolders;
    this.delimiter = builder.delimiter;
    this.encoding = builder.encoding;
    this.timeZone = builder.timeZone;
    this.schemaRegistry = builder.schemaRegistry;
  }

  public static Builder builder() {
    return new Builder();
  }

  public Optional<Charset> encoding() {
    return Optional.ofNullable(encoding);
  }

  public Kind kind() {
    return kind;
  }

  public Optional<DecimalMode> decimalMode() {
    return Optional.ofNullable(decimalMode);
  }

  /** The unit that was named for this column of this table, or for its name, or for all. */
  public Optional<TimeUnit> timeUnit(TableIdentifier table, String column) {
    return Stream.of(table + "." + column, column, "")
        .map(timeUnits::get)
        .filter(Objects::nonNull)
        .findFirst();
  }

  public Optional<ZoneId> timeZone() {
    return Optional.ofNullable(timeZone);
  }

  public Optional<URI> schemaRegistry() {
    return Optional.ofNullable(schemaRegistry);
  }

  public Infinity infinity() {
    return infinity;
  }

  public String unavailableValue() {
    return unavailableValue;
  }

  public ByteSize maxRowSize() {
    return maxRowSize;
  }

  public int maxColumns() {
    return maxColumns;
  }

  public int maxExpansion() {
    return maxExpansion;
  }

  public int maxDepth() {
    return maxDepth;
  }

  public CsvOptions csv() {
    return csv;
  }

  public Optional<String> changeColumn() {
    return Optional.ofNullable(changeColumn);
  }

  public boolean partitionFolders() {
    return partitionFolders;
  }

  /** Gathers the options. */
  public static final class Builder {
    private static final Pattern REGISTRY =
        Pattern.compile("https?://([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?(/[\\w./~%-]*)?");

    private final Map<String, TimeUnit> timeUnits = new HashMap<>();
    private Kind kind = Kind.AUTO;
    private @Nullable DecimalMode decimalMode;
    private Infinity infinity = Infinity.REFUSE;
    private String unavailableValue = "__debezium_unavailable_value";
    private ByteSize maxRowSize = IngestSettings.DEFAULT_ROW_SIZE;
    private int maxColumns = 10_000;
    private int maxDepth = 64;
    private int maxExpansion = UnpackLimits.DEFAULT_EXPANSION;
    private CsvOptions csv = CsvOptions.builder().build();
    private @Nullable String changeColumn;
    private boolean partitionFolders = true;
    private @Nullable Character delimiter;
    private @Nullable Charset encoding;
    private @Nullable ZoneId timeZone;
    private @Nullable URI schemaRegistry;

    private Builder() {}

    public Builder kind(Kind what) {
      kind = requireNonNull(what, "what");
      return this;
    }

    /** It has no default, since text such as {@code 1234} is valid in both modes. */
    public Builder decimalMode(DecimalMode mode) {
      decimalMode = requireNonNull(mode, "mode");
      return this;
    }

    /**
     * The unit of the times and timestamps that events with no schema give as numbers. It has no
     * default.
     *
     * @param column a name, or {@code db.table.name}, or null for every column not named
     */
    public Builder timeUnit(@Nullable String column, TimeUnit unit) {
      check(unit.compareTo(TimeUnit.SECONDS) <= 0, "--time-unit must be s, ms, us or ns.");
      timeUnits.put(column == null ? "" : column, unit);
      return this;
    }

    /** {@link Infinity#REFUSE} by default. */
    public Builder infinity(Infinity how) {
      infinity = requireNonNull(how, "how");
      return this;
    }

    /** The connector's {@code unavailable.value.placeholder}, if it is not Debezium's default. */
    public Builder unavailableValue(String placeholder) {
      check(
          placeholder.matches("(?s)hex:(\\p{XDigit}{2})+|(?!hex:).+"),
          "--unavailable-value needs text, or hex: and pairs of hexadecimal digits.");
      unavailableValue = placeholder;
      return this;
    }

    /** Of files and streams with no byte-order mark. By default UTF-8. */
    public Builder encoding(Charset ofText) {
      encoding = requireNonNull(ofText, "ofText");
      return this;
    }

    /** Of CSV. By default the commonest of comma, tab, semicolon and bar in the header. */
    public Builder delimiter(char separator) {
      checkDelimiter(separator);
      delimiter = separator;
      return this;
    }

    /** How CSV is written, as for a load. */
    public Builder csv(CsvOptions options) {
      csv = requireNonNull(options, "options");
      return this;
    }

    /**
     * The column of CSV or JSON Lines in which another tool says what happened to a row, such as
     * the {@code Op} of AWS DMS. It is applied, and not stored.
     */
    public Builder changeColumn(String name) {
      check(!name.isEmpty(), "--change-column needs the name of a column.");
      changeColumn = name;
      return this;
    }

    /** Whether a folder such as {@code day=2025-03-04} gives plain rows a column. On by default. */
    public Builder partitionFolders(boolean on) {
      partitionFolders = on;
      return this;
    }

    /** The zone of the timestamps that CSV, JSON Lines and Canal's events write with no offset. */
    public Builder timeZone(ZoneId zone) {
      timeZone = requireNonNull(zone, "zone");
      return this;
    }

    /**
     * The address of a registry with Confluent's REST API, for a topic of Avro. Its user and
     * password are the source's variables {@code SLUICE_SCHEMA_REGISTRY_USER} and {@code
     * SLUICE_SCHEMA_REGISTRY_PASSWORD}.
     */
    public Builder schemaRegistry(String url) {
      // No message repeats it: a mistaken one could hold a password.
      check(
          REGISTRY.matcher(url).matches(),
          "Write --schema-registry as http[s]://host[:port][/path]. It takes no user or password:"
              + " put those in SLUICE_SCHEMA_REGISTRY_USER and SLUICE_SCHEMA_REGISTRY_PASSWORD.");
      schemaRegistry = hostIn(url);
      return this;
    }

    private static URI hostIn(String url) {
      try {
        return new URI(url).parseServerAuthority();
      } catch (URISyntaxException e) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "--schema-registry has no valid host name: " + url + ".",
            e);
      }
    }

    /** 16 MiB by default. */
    public Builder maxRowSize(ByteSize size) {
      maxRowSize = IngestSettings.checkRowSize(size);
      return this;
    }

    /** 10,000 by default. */
    public Builder maxColumns(int count) {
      check(count > 0, "--max-columns must be at least 1.");
      maxColumns = count;
      return this;
    }

    /** How deep a row's values may nest, the row included. 64 by default. */
    public Builder maxDepth(int levels) {
      checkDepth(levels);
      maxDepth = levels;
      return this;
    }

    /**
     * How many times its size a compressed file or an archive may become, beyond its first 128 MiB.
     * 200 by default.
     */
    public Builder maxExpansion(int times) {
      check(times > 0, "--max-expansion must be at least 1.");
      maxExpansion = times;
      return this;
    }

    public EventFormat build() {
      check(
          kind != Kind.AVRO || schemaRegistry != null,
          "--format avro needs --schema-registry URL, where the schemas of the messages are.");
      check(
          schemaRegistry == null || Set.of(Kind.AUTO, Kind.AVRO, Kind.FLATTENED).contains(kind),
          "--schema-registry is only for --format avro or flattened.");
      return new EventFormat(this);
    }
  }
}
