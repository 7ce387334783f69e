package dev.sluice.load.internal.duplicates;

import static java.util.Objects.requireNonNull;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.stage.KeyEntries;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Walks one range of sorted {@link KeyEntries}, and stops at each key that an input row shares with
 * another input row or with a row of the table. Members are streamed: one key may cover every row.
 */
final class KeyGroups implements KeyRange.Worker {
  private static final int KEYS_PER_REPORT = 1 << 16;

  private final ExternalSorter.EntryIterator existing;
  private final Resolver resolver;
  private final long idMask;
  private final Progress progress;
  private final Buffer key = new Buffer(32);
  private final Buffer partition = new Buffer(32);
  private ExternalSorter.@Nullable EntryIterator inputKeys;
  private boolean hasInput;
  private boolean hasExisting;
  private long id;
  private long entries;

  /** It takes the table's keys and the resolver over. */
  KeyGroups(
      ExternalSorter.EntryIterator existing,
      Resolver resolver,
      OnDuplicate action,
      Progress progress) {
    this.existing = existing;
    this.resolver = resolver;
    this.idMask = KeyEntries.idMask(action);
    this.progress = progress;
  }

  @Override
  public void run(KeyRange range, ExternalSorter.EntryIterator input) throws IOException {
    inputKeys = input;
    hasInput = input.seek(range.start());
    hasExisting = existing.seek(range.start());
    while (hasInput && range.reaches(input.key())) {
      Slice entry = input.key();
      key.set(entry.array(), entry.offset(), entry.length() - Long.BYTES);
      takeInput();
      while (hasExisting && isBeforeKey(existing.key())) {
        hasExisting = existing.next();
      }
      if ((hasInput && isAtKey(input)) || (hasExisting && isAtKey(existing))) {
        resolver.resolve(this);
        while (hasInput && isAtKey(input)) {
          advanceInput();
        }
      }
    }
  }

  private ExternalSorter.EntryIterator input() {
    return requireNonNull(inputKeys);
  }

  /** Makes the group's next input row current, if it has one. */
  boolean nextInput() throws IOException {
    boolean more = hasInput && isAtKey(input());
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
    return idOf(input().key());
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
    id = idOf(input().key());
    input().value().copyTo(partition);
    advanceInput();
  }

  private void advanceInput() throws IOException {
    hasInput = input().next();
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
    try (existing) {
      resolver.close();
    }
  }
}
