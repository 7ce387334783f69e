package dev.sluice.internal.io;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map whose keys are looked up where they lie in an array. For one thread. */
public final class BytesMap<T> {
  private final Map<Key, T> entries = new HashMap<>();
  private final Key probe = new Key();

  public @Nullable T get(byte[] data, int from, int to) {
    return entries.get(probe.of(data, from, to));
  }

  public void put(byte[] data, int from, int to, T value) {
    entries.put(new Key().of(Arrays.copyOfRange(data, from, to), 0, to - from), value);
  }

  public void clear() {
    entries.clear();
  }

  private static final class Key {
    private byte[] data = new byte[0];
    private int from;
    private int to;

    Key of(byte[] bytes, int start, int end) {
      data = bytes;
      from = start;
      to = end;
      return this;
    }

    @Override
    public int hashCode() {
      return (int) (Bytes.hash(data, from, to - from) >>> 32);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && Arrays.equals(data, from, to, key.data, key.from, key.to);
    }
  }
}
