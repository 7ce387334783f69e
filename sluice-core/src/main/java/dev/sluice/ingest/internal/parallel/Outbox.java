package dev.sluice.ingest.internal.parallel;

import dev.sluice.cells.Buffer;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.Slice;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Gathers entries into a packet for each group of receivers, and holds about this much memory at
 * most. For one thread.
 */
public final class Outbox {
  static final Slice NOTHING = Slice.of(new byte[0], 0, 0);
  private static final int LARGEST_PACKET = 32 << 10;
  private static final int MEMORY = 2 << 20;

  private final Buffer[] packets;
  private final int packetBytes;
  private final Consumer<byte[]> out;

  public Outbox(int groups, Consumer<byte[]> out) {
    this.packets = new Buffer[groups];
    this.packetBytes = Math.min(LARGEST_PACKET, MEMORY / 2 / groups);
    this.out = out;
    Arrays.setAll(packets, group -> new Buffer(0));
  }

  int groups() {
    return packets.length;
  }

  int groupOf(long hash) {
    return (int) (((hash >>> 32) * packets.length) >>> 32);
  }

  /** The group of the shard that holds a key's index. */
  int groupOf(byte[] key, int from, int length) {
    return groupOf(Bytes.hash(key, from, length));
  }

  void add(int group, Entry.Kind kind, long id, Slice key, Slice value) {
    Buffer packet = packets[group];
    if (packet.size() == 0) {
      packet.addInt(group);
    }
    packet.add(code(kind));
    packet.addLongBig(id);
    packet.addInt(key.length());
    packet.addInt(value.length());
    key.addTo(packet);
    value.addTo(packet);
    if (packet.size() >= packetBytes) {
      send(group);
    }
  }

  @SuppressWarnings("EnumOrdinal") // Its order is part of the format.
  private static int code(Entry.Kind kind) {
    return kind.ordinal();
  }

  void note(int group, Entry.Kind kind, Object note) {
    add(group, kind, 0, NOTHING, Slice.of(Buffer.of(Json.write(note))));
  }

  /** Passes a note on to the first receiver. */
  void forward(Entry note) {
    add(0, note.kind(), 0, NOTHING, note.value());
  }

  private void send(int group) {
    Buffer packet = packets[group];
    byte[] bytes = Arrays.copyOf(packet.array(), packet.size() + Bytes.PADDING);
    packet.clear();
    if (packet.array().length > 4 * packetBytes) {
      packets[group] = new Buffer(0);
    }
    out.accept(bytes);
  }

  public void flush() {
    for (int group = 0; group < packets.length; group++) {
      if (packets[group].size() > 0) {
        send(group);
      }
    }
  }
}
