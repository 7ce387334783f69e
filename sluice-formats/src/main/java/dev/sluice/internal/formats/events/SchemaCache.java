package dev.sluice.internal.formats.events;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.BytesMap;
import dev.sluice.internal.json.JsonText;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses each distinct schema once, and steps over one that repeats the last with one comparison.
 * For one thread. Those that {@link #sibling} makes share the parsed schemas.
 */
final class SchemaCache {
  private final Parsed parsed;
  private final Buffer lastText = new Buffer(0);
  private @Nullable ConnectSchema last;

  private static final class Parsed {
    /** It starts again once it holds this much text. */
    private static final int MOST_BYTES = 4 << 20;

    private final BytesMap<ConnectSchema> schemas = new BytesMap<>();
    private int bytes;

    synchronized ConnectSchema get(byte[] text, int from, int to, Supplier<ConnectSchema> parser) {
      ConnectSchema schema = schemas.get(text, from, to);
      if (schema == null) {
        schema = parser.get();
        bytes += to - from;
        if (bytes > MOST_BYTES) {
          schemas.clear();
          bytes = to - from;
        }
        schemas.put(text, from, to, schema);
      }
      return schema;
    }
  }

  SchemaCache() {
    this(new Parsed());
  }

  private SchemaCache(Parsed parsed) {
    this.parsed = parsed;
  }

  /** One for another thread. */
  SchemaCache sibling() {
    return new SchemaCache(parsed);
  }

  /** Where the schema that starts here ends. */
  int skip(byte[] text, int at, int depth) {
    int length = lastText.size();
    boolean repeats = length > 0 && length <= text.length - at && lastText.holds(text, at, length);
    // A schema takes two levels for each that its values have.
    return repeats ? at + length : JsonText.skipValue(text, at, 2 * depth + 4);
  }

  /** The schema of the rows that this one of Kafka Connect describes. */
  ConnectSchema rows(byte[] text, int from, int to) {
    if (last == null || !lastText.holds(text, from, to - from)) {
      last = parsed.get(text, from, to, () -> ConnectSchema.parse(text, from, to).rows());
      lastText.set(text, from, to - from);
    }
    return last;
  }

  /** The schema that some other text stands for, which must not start as an object does. */
  ConnectSchema named(Buffer text, Supplier<ConnectSchema> parser) {
    return parsed.get(text.array(), 0, text.size(), parser);
  }
}
