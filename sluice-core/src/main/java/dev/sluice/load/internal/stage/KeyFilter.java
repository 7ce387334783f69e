package dev.sluice.load.internal.stage;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;

/**
 * A Bloom filter of a small input's keys, so that a large table's other keys need no sorting. Each
 * key sets three bits of one word.
 */
public final class KeyFilter {
  /** Has every key. */
  public static final KeyFilter ALL = new KeyFilter(new long[] {-1});

  /** At this, about one other key in a hundred passes. */
  private static final int KEYS_IN_WORD = 4;

  private final long[] words;

  private KeyFilter(long[] words) {
    this.words = words;
  }

  /** The memory of a filter for so many keys. */
  public static long bytesFor(long keys) {
    return (keys / KEYS_IN_WORD + 1) * Long.BYTES;
  }

  /** Of what {@link KeyEntries} has written to the sorter. */
  public static KeyFilter of(ExternalSorter entries, long bytes) throws IOException {
    KeyFilter filter = new KeyFilter(new long[Math.toIntExact(bytes / Long.BYTES)]);
    try (ExternalSorter.EntryIterator entry = entries.newIterator()) {
      while (entry.next()) {
        Slice key = entry.key();
        long hash = Bytes.hash(key.array(), key.offset(), key.length() - Long.BYTES);
        filter.words[filter.word(hash)] |= bits(hash);
      }
    }
    return filter;
  }

  boolean mayHave(Buffer key) {
    long hash = Bytes.hash(key.array(), 0, key.size());
    return (~words[word(hash)] & bits(hash)) == 0;
  }

  private int word(long hash) {
    return (int) (((hash >>> 32) * words.length) >>> 32);
  }

  private static long bits(long hash) {
    return 1L << (hash >>> 14) | 1L << (hash >>> 20) | 1L << (hash >>> 26);
  }
}
