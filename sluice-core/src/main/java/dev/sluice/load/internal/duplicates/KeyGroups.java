package dev.sluice.load.internal.duplicates;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.stage.KeyEntries;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Walks one range of sorted {@link KeyEntries}, and stops at each key that an input row shares with
 * another input row or with a row of the table. Members are streamed: one key may cover every row.
 */
final class KeyGroups implements Closeable {
  private static final int KEYS_PER_REPORT = 1 << 16;

  private final ExternalSorter.EntryIterator input;
  private final ExternalSorter.EntryIterator existing;
  private final Closer closer;
  private final long idMask;
  private final Progress progress;
  private final Buffer key = new Buffer(32);
  private final Buffer partition = new Buffer(32);
  private byte @Nullable [] end;
  private boolean hasInput;
  private boolean hasExisting;
  private long id;
  private long entries;

  KeyGroups(
      ExternalSorter inputKeys, ExternalSorter existingKeys, OnDuplicate action, Progress progress)
      throws IOException {
    try (Closer undo = new Closer()) {
      this.input = undo.add(inputKeys.newIterator());
      this.existing = undo.add(existingKeys.newIterator());
      this.closer = undo.transfer();
    }
    this.idMask = KeyEntries.idMask(action);
    this.progress = progress;
  }

  /** Cuts the keys into ranges. A cut has no row id, so it never divides a group. */
  static List<byte[]> rangeStarts(ExternalSorter inputKeys, int ranges) throws IOException {
    TreeSet<byte[]> starts = new TreeSet<>(Arrays::compareUnsigned);
    starts.add(new byte[0]);
    inputKeys
        .splitKeys(ranges)
        .forEach(key -> starts.add(Arrays.copyOf(key, key.length - Long.BYTES)));
    return List.copyOf(starts);
  }

  void moveTo(byte[] start, byte @Nullable [] rangeEnd) throws IOException {
    end = rangeEnd;
    key.clear();
    hasInput = input.seek(start);
    hasExisting = existing.seek(start);
  }

  /** Moves to the next shared key, with its first input row current. */
  boolean nextGroup() throws IOException {
    while (hasInput && isAtKey(input)) {
      advanceInput();
    }
    while (hasInput) {
      Slice entry = input.key();
      if (end != null && entry.compareTo(end) >= 0) {
        break;
      }
      key.set(entry.array(), entry.offset(), entry.length() - Long.BYTES);
      takeInput();
      while (hasExisting && isBeforeKey(existing.key())) {
        hasExisting = existing.next();
      }
      if ((hasInput && isAtKey(input)) || (hasExisting && isAtKey(existing))) {
        return true;
      }
    }
    return false;
  }

  /** Makes the group's next input row current, if it has one. */
  boolean nextInput() throws IOException {
    boolean more = hasInput && isAtKey(input);
    if (more) {
      takeInput();
    }
    return more;
  }

  /** Returns the id of the next row of the table that has the key, or -1. */
  long nextExisting() throws IOException {
    if (!hasExisting || !isAtKey(existing)) {
      return -1;
    }
    long existingId = idOf(existing.key());
    hasExisting = existing.next();
    return existingId;
  }

  /** The id of the input row after the current one, which must be in the group. */
  long peekInput() {
    return idOf(input.key());
  }

  /** The key's number and cells. */
  Buffer key() {
    return key;
  }

  long id() {
    return id;
  }

  Buffer partition() {
    return partition;
  }

  private void takeInput() throws IOException {
    id = idOf(input.key());
    Slice value = input.value();
    partition.set(value.array(), value.offset(), value.length());
    advanceInput();
  }

  private void advanceInput() throws IOException {
    hasInput = input.next();
    if (++entries == KEYS_PER_REPORT) {
      progress.advance(entries);
      entries = 0;
    }
  }

  private long idOf(Slice entry) {
    return Bytes.readLongBig(entry.array(), entry.offset() + entry.length() - Long.BYTES) ^ idMask;
  }

  private boolean isAtKey(ExternalSorter.EntryIterator entries) {
    Slice entry = entries.key();
    return key.holds(entry.array(), entry.offset(), entry.length() - Long.BYTES);
  }

  private boolean isBeforeKey(Slice entry) {
    return Arrays.compareUnsigned(
            entry.array(),
            entry.offset(),
            entry.offset() + entry.length() - Long.BYTES,
            key.array(),
            0,
            key.size())
        < 0;
  }

  @Override
  public void close() throws IOException {
    progress.advance(entries);
    closer.close();
  }
}
