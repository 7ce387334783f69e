package dev.sluice.cdc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/**
 * The values of a table's foreign keys whose rows a cascade may have changed. Each is the key's
 * cells, {@linkplain #fold folded}, and is a suspect at least until the log has reached some place.
 */
final class Suspects {
  /** A checkpoint holds this many, of all tables. With more, it says that copies are owed. */
  static final int MOST_STORED = 4000;

  /** The place of a value whose parent is about to be read from ahead of the log. */
  static final long UNTIL_READ = Long.MAX_VALUE;

  private final Map<List<String>, Map<ByteBuffer, Long>> byKey = new LinkedHashMap<>();
  private boolean hasNew;

  /** The values of the foreign key with these columns, in Base64, each with its place. */
  record Stored(List<String> columns, Map<String, Long> values) {}

  void restore(List<Stored> stored) {
    for (Stored key : stored) {
      key.values()
          .forEach(
              (value, until) ->
                  add(key.columns(), ByteBuffer.wrap(Base64.getDecoder().decode(value)), until));
    }
  }

  List<Stored> store() {
    List<Stored> stored = new ArrayList<>();
    byKey.forEach(
        (columns, values) -> {
          Map<String, Long> texts = new TreeMap<>();
          values.forEach(
              (value, until) ->
                  texts.put(
                      Base64.getEncoder().encodeToString(ByteBuffers.toByteArray(value)), until));
          stored.add(new Stored(columns, texts));
        });
    return stored;
  }

  /**
   * Makes the cells of a value the same for all that the server may take for equal, in place.
   * Returns false if only the server can tell which those are.
   */
  static boolean fold(ForeignKey key, Schema schema, Buffer cells) {
    if (key.equality() != ForeignKey.Equality.IGNORING_CASE) {
      return key.equality() == ForeignKey.Equality.EXACT;
    }
    Buffer folded = new Buffer(cells.size());
    byte[] data = cells.array();
    int cell = 0;
    for (String column : key.columns()) {
      int end = Cells.end(data, cell);
      if (schema.asStruct().field(column).type() instanceof Types.StringType) {
        int from = Cells.payload(data, cell);
        if (IntStream.range(from, end).anyMatch(at -> data[at] < ' ' || data[at] > '~')) {
          return false;
        }
        String text = new String(data, from, end - from, US_ASCII);
        Cells.addBytes(folded, text.stripTrailing().toLowerCase(Locale.ROOT).getBytes(US_ASCII));
      } else {
        Cells.addCell(folded, data, cell);
      }
      cell = end;
    }
    cells.set(folded.array(), 0, folded.size());
    return true;
  }

  /** Returns whether it was no suspect yet. */
  boolean add(List<String> columns, ByteBuffer value, long until) {
    Map<ByteBuffer, Long> values = byKey.computeIfAbsent(columns, unused -> new HashMap<>());
    int before = values.size();
    values.merge(value, until, Math::max);
    hasNew = true;
    return values.size() > before;
  }

  /** Empty if the foreign key with these columns has no suspects. */
  Set<ByteBuffer> of(List<String> columns) {
    return byKey.getOrDefault(columns, Map.of()).keySet();
  }

  /**
   * Their rows have been checked.
   *
   * @param reached how far the log had been read
   * @param end a place after everything that was read from the tables
   */
  void checked(long reached, long end) {
    for (Map<ByteBuffer, Long> values : byKey.values()) {
      values.replaceAll((value, until) -> until == UNTIL_READ ? end : until);
      values.values().removeIf(until -> until <= reached);
    }
    byKey.values().removeIf(Map::isEmpty);
    hasNew = false;
  }

  /** Whether there are some whose rows have not been checked at all. */
  boolean hasNew() {
    return hasNew;
  }

  boolean isEmpty() {
    return byKey.isEmpty();
  }

  int size() {
    return byKey.values().stream().mapToInt(Map::size).sum();
  }

  void clear() {
    byKey.clear();
    hasNew = false;
  }
}
