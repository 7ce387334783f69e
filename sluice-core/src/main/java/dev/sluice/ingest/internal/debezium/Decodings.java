package dev.sluice.ingest.internal.debezium;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.internal.formats.events.AvroSchemas;
import dev.sluice.internal.formats.events.Envelope;
import dev.sluice.internal.formats.events.EventSettings;
import dev.sluice.internal.formats.events.EventValues;
import dev.sluice.internal.formats.events.Placeholders;
import dev.sluice.internal.json.JsonLimits;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Turns the options of an ingestion into those of the decoding. */
final class Decodings {
  private Decodings() {}

  static EventSettings settings(
      EventFormat format, boolean flattened, @Nullable AvroSchemas registry) {
    Envelope only =
        switch (format.kind()) {
          case AUTO -> null;
          case DEBEZIUM, FLATTENED, AVRO -> Envelope.DEBEZIUM;
          case CANAL -> Envelope.CANAL;
          case MAXWELL -> Envelope.MAXWELL;
          case CSV, JSONL ->
              throw new SluiceException(
                  ErrorCode.INVALID_ARGUMENT,
                  "This source holds change events, so --format must be debezium, flattened, canal,"
                      + " maxwell or avro.");
        };
    return new EventSettings(only, flattened, limits(format), format.maxRowSize(), registry);
  }

  static JsonLimits limits(EventFormat format) {
    return new JsonLimits(format.maxColumns(), format.maxDepth());
  }

  static EventValues values(EventFormat format, TableIdentifier table, Placeholders placeholders) {
    return new EventValues(
        column -> format.timeUnit(table, column),
        format
            .decimalMode()
            .map(
                mode ->
                    mode == EventFormat.DecimalMode.PRECISE
                        ? EventValues.Decimals.BASE64
                        : EventValues.Decimals.DIGITS)
            .orElse(EventValues.Decimals.UNKNOWN),
        format.infinity() == EventFormat.Infinity.CLAMP,
        format.timeZone().orElse(null),
        limits(format),
        placeholders);
  }
}
