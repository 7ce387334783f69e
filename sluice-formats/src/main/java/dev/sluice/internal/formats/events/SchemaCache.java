package dev.sluice.internal.formats.events;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.json.JsonText;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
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

  /** Text where it lies. A ByteBuffer would hash it a byte at a time. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Key(byte[] text, int from, int to) {
    @Override
    public int hashCode() {
      return (int) (Bytes.hash(text, from, to - from) >>> 32);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && Arrays.equals(text, from, to, key.text, key.from, key.to);
    }
  }

  private static final class Parsed {
    /** It starts again once it holds this much text. */
    private static final int MOST_BYTES = 4 << 20;

    private final Map<Key, ConnectSchema> schemas = new HashMap<>();
    private int bytes;

    synchronized ConnectSchema get(byte[] text, int from, int to, Supplier<ConnectSchema> parser) {
      ConnectSchema schema = schemas.get(new Key(text, from, to));
      if (schema == null) {
        schema = parser.get();
        bytes += to - from;
        if (bytes > MOST_BYTES) {
          schemas.clear();
          bytes = to - from;
        }
        schemas.put(new Key(Arrays.copyOfRange(text, from, to), 0, to - from), schema);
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
