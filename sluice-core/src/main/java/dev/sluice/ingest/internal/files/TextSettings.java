package dev.sluice.ingest.internal.files;

import dev.sluice.Resources;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.internal.IngestSettings;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.formats.bytes.UnpackLimits;
import dev.sluice.internal.json.JsonLimits;
import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** What the user has said about the text, and about the tables that its types are guessed for. */
public record TextSettings(
    EventFormat format,
    @Nullable Character delimiter,
    @Nullable ZoneId zone,
    IngestSettings engine,
    Resources resources) {
  IngestSettings.Shapes shapes() {
    return engine.shapes();
  }

  /** Takes the stream over. */
  DecodedText text(InputStream stored, String name) throws IOException {
    return new DecodedText(stored, name, format.encoding().orElse(null), unpackLimits());
  }

  /** A file may be open twice, while its types are guessed. */
  UnpackLimits unpackLimits() {
    return new UnpackLimits(
        format.maxExpansion(),
        Math.max(UnpackLimits.DEFAULTS.memory(), resources.memory().limit().bytes() / 16));
  }

  CsvChoices csv() {
    return CsvChoices.of(format.csv());
  }

  RowLimit rowLimit() {
    return new RowLimit((int) format.maxRowSize().bytes(), "--max-row-size");
  }

  JsonLimits jsonLimits() {
    return new JsonLimits(format.maxColumns(), format.maxDepth());
  }
}
