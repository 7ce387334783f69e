package dev.sluice.ingest.internal.parallel;

import dev.sluice.connector.Json;
import dev.sluice.ingest.internal.index.KeyChanges;
import dev.sluice.ingest.internal.reduce.Action;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.Slice;
import java.io.IOException;

/**
 * A cursor over the entries of a packet. A packet is the number of the group that it is for, its
 * entries, and padding. An entry is a kind, an id, the lengths of its key and value, and those two.
 */
public final class Entry {
  static final int HEADER = 1 + Long.BYTES + 2 * Integer.BYTES;
  private static final Kind[] KINDS = Kind.values();

  private final byte[] packet;
  private int start;
  private int end = Integer.BYTES;

  /** What an entry holds. Spill files have the ordinals, so new kinds go last. */
  public enum Kind {
    /**
     * Of the table with this id: a key and, except in a spill file, its version and {@link Action}.
     */
    KEY,
    /**
     * A place whose row is replaced in the round with this id. The value is the table's id, and
     * whether the round wrote the row.
     */
    PLACE,
    /** A delete file that a round adds, as Iceberg's JSON. */
    ADDED_DELETES,
    /** One that it has merged into those. */
    REPLACED_DELETES,
    /** Of the layout with this id: a key with its version, and a row. */
    ROW,
    /** A writer must write every version that it holds of the rows of the table with this id. */
    KEEP_VERSIONS,
    /** Of the layout with this id: a key, its version, and an {@link Action} that writes no row. */
    ROWLESS,
    /** One of the {@link KeyChanges} of the table and round with this id. */
    CHANGE,
    // The next six are the notes of these names.
    LAYOUT,
    TABLE_NEWS,
    SOURCE_NEWS,
    FILES,
    ROUND,
    SPILLED,

    /** In a spill file: a key, its version and its {@link Action}. */
    VERSION
  }

  public Entry(byte[] packet) {
    this.packet = packet;
  }

  public static int group(byte[] packet) {
    return Bytes.readInt(packet, 0);
  }

  public boolean next() {
    start = end;
    if (start == packet.length - Bytes.PADDING) {
      return false;
    }
    end = keyStart() + keyLength() + valueLength();
    return true;
  }

  Kind kind() {
    return KINDS[packet[start]];
  }

  long id() {
    return Bytes.readLongBig(packet, start + 1);
  }

  byte[] array() {
    return packet;
  }

  int keyStart() {
    return start + HEADER;
  }

  int keyLength() {
    return Bytes.readInt(packet, start + 1 + Long.BYTES);
  }

  int valueStart() {
    return keyStart() + keyLength();
  }

  int valueLength() {
    return Bytes.readInt(packet, start + 1 + Long.BYTES + Integer.BYTES);
  }

  Slice key() {
    return Slice.of(packet, keyStart(), keyLength());
  }

  Slice value() {
    return Slice.of(packet, valueStart(), valueLength());
  }

  <T> T note(Class<T> type) throws IOException {
    return Json.read(value().toByteArray(), type);
  }

  IllegalStateException unexpected() {
    return new IllegalStateException("A stage was sent an entry of the kind " + kind());
  }
}
