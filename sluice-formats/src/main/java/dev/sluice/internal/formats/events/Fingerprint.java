package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.json.JsonObject;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** A 64-bit hash of JSON values. It is stored in checkpoints, and so must never change. */
public final class Fingerprint {
  private final Checksum high = new CRC32C();
  private final Checksum low = new CRC32();

  /** Adds a member's value as it is written, or nothing for a member of -1. */
  public void add(JsonObject object, int member) {
    if (member >= 0) {
      add(object.text(), object.start(member), object.end(member));
    }
  }

  void add(byte[] text, int from, int to) {
    high.update(text, from, to - from);
    low.update(text, from, to - from);
    high.update(0);
    low.update(0);
  }

  public void add(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    add(bytes, 0, bytes.length);
  }

  /** Returns the hash of what was added, and starts again. */
  public long take() {
    long hash = high.getValue() << Integer.SIZE | low.getValue();
    high.reset();
    low.reset();
    return hash;
  }
}
