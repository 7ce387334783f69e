package dev.sluice.ingest.internal.debezium;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.BytesMap;
import dev.sluice.internal.json.JsonText;
import org.jspecify.annotations.Nullable;

/**
 * Parses each distinct schema once, and steps over one that repeats the last with one comparison.
 */
final class SchemaCache {
  /** The cache starts again once it holds this much text. */
  private static final int MOST_BYTES = 4 << 20;

  private final BytesMap<ConnectSchema> parsed = new BytesMap<>();
  private final Buffer lastText = new Buffer(0);
  private @Nullable ConnectSchema last;
  private int bytes;

  /** Where the schema that starts here ends. */
  int skip(byte[] text, int at, int depth) {
    int length = lastText.size();
    boolean repeats = length > 0 && length <= text.length - at && lastText.holds(text, at, length);
    // A schema takes two levels for each that its values have.
    return repeats ? at + length : JsonText.skipValue(text, at, 2 * depth + 4);
  }

  /** The schema of the rows that this one describes. */
  ConnectSchema rows(byte[] text, int from, int to) {
    if (last != null && lastText.holds(text, from, to - from)) {
      return last;
    }
    ConnectSchema schema = parsed.get(text, from, to);
    if (schema == null) {
      schema = ConnectSchema.parse(text, from, to).rows();
      bytes += to - from;
      if (bytes > MOST_BYTES) {
        parsed.clear();
        bytes = to - from;
      }
      parsed.put(text, from, to, schema);
    }
    lastText.set(text, from, to - from);
    last = schema;
    return schema;
  }
}
