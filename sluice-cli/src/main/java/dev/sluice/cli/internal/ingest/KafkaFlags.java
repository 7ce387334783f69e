package dev.sluice.cli.internal.ingest;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code ingest} that only Kafka takes. */
public final class KafkaFlags {
  private enum Start {
    EARLIEST
  }

  @Option(
      names = "--kafka-property",
      paramLabel = "NAME=VALUE",
      order = 90,
      description =
          "A property of Kafka's client, as for TLS or SASL. Write $${env:NAME} for a secret.")
  private Map<String, String> properties = new LinkedHashMap<>();

  @Option(
      names = "--start",
      paramLabel = "earliest",
      order = 91,
      description = "Read a new topic although its first messages have expired.")
  private @Nullable Start start;

  public Map<String, String> properties() {
    return properties;
  }

  public boolean startsAtEarliest() {
    return start != null;
  }
}
