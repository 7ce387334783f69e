package dev.sluice.cli.internal.ingest;

import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options of {@code ingest} that only Kafka takes. */
public final class KafkaFlags {
  @Option(
      names = "--kafka-property",
      paramLabel = "NAME=VALUE",
      order = 90,
      description =
          "A property of Kafka's client, as for TLS or SASL. Write $${env:NAME} for a secret.")
  private Map<String, String> properties = new LinkedHashMap<>();

  public Map<String, String> properties() {
    return properties;
  }
}
