package dev.sluice.sort;

import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/**
 * Entries on their way to a run. Holds at most its capacity: the pages, which are allocated as they
 * are needed, and 12 bytes an entry for sorting.
 */
final class EntryBuffer implements RadixSort.KeySource {
  // A reference is a page number and, in the low bits, an offset within the page.
  private static final int OFFSET_BITS = 18;
  private static final int MAX_PAGES = 1 << (31 - OFFSET_BITS);
  private static final int BYTES_PER_REFERENCE = Long.BYTES + Integer.BYTES;

  /** Entries are fetched in groups, so that their cache misses overlap. */
  private static final int LOOKAHEAD = 64;

  private final long capacity;
  private final int pageSize;
  private final Deque<byte[]> sparePages = new ArrayDeque<>();
  private byte[][] pages = new byte[16][];
  private int[] pageEnds = new int[16];
  private int pageCount;
  private long pageBytes;
  private int room;
  private int count;
  private long[] prefixes = new long[0];
  private int[] references = new int[0];

  EntryBuffer(int capacity) {
    this.capacity = capacity;
    // Just under a power of two, so that collectors with regions pack the pages tightly.
    this.pageSize = Math.min(capacity / 8, (1 << OFFSET_BITS) - 64);
  }

  long capacity() {
    return capacity;
  }

  boolean isEmpty() {
    return count == 0;
  }

  /** Adds an entry, unless there is no room for it. */
  boolean add(
      byte[] key, int keyFrom, int keyLength, byte[] value, int valueFrom, int valueLength) {
    long size = (long) Entries.HEADER + keyLength + valueLength;
    if ((size > room && !openPage(size)) || !fits(0)) {
      return false;
    }
    byte[] page = pages[pageCount - 1];
    int entry = pageEnds[pageCount - 1];
    Entries.writeHeader(page, entry, keyLength, valueLength);
    System.arraycopy(key, keyFrom, page, entry + Entries.HEADER, keyLength);
    System.arraycopy(value, valueFrom, page, entry + Entries.HEADER + keyLength, valueLength);
    pageEnds[pageCount - 1] += (int) size;
    room -= (int) size;
    count++;
    return true;
  }

  private boolean fits(long morePageBytes) {
    long sorting = Math.max(count + 1L, references.length) * BYTES_PER_REFERENCE;
    return pageBytes + morePageBytes + sorting <= capacity;
  }

  private boolean openPage(long entrySize) {
    if (pageCount == MAX_PAGES) {
      return false;
    }
    byte[] page = entrySize <= pageSize ? sparePages.poll() : null;
    if (page == null) {
      long length = Math.max(entrySize, pageSize) + Bytes.PADDING;
      while (!fits(length) && !sparePages.isEmpty()) {
        pageBytes -= sparePages.pop().length;
      }
      if (!fits(length)) {
        return false;
      }
      page = new byte[(int) length];
      pageBytes += length;
    }
    if (pageCount == pages.length) {
      pages = Arrays.copyOf(pages, 2 * pageCount);
      pageEnds = Arrays.copyOf(pageEnds, 2 * pageCount);
    }
    pageEnds[pageCount] = 0;
    pages[pageCount++] = page;
    room = page.length - Bytes.PADDING;
    return true;
  }

  /** Writes the entries in order, each key once, and empties the buffer. */
  void drainTo(RunWriter out) throws IOException {
    if (references.length < count) {
      prefixes = new long[count];
      references = new int[count];
    }
    if (!listEntries()) {
      RadixSort.sort(this, prefixes, references, count);
    }
    for (int from = 0; from < count; from += LOOKAHEAD) {
      int to = Math.min(count, from + LOOKAHEAD);
      for (int i = from; i < to; i++) {
        prefixes[i] = prefix(references[i], 0);
      }
      for (int i = from; i < to; i++) {
        if (i == 0
            || prefixes[i] != prefixes[i - 1]
            || compare(references[i - 1], references[i]) != 0) {
          out.addEntry(page(references[i]), offset(references[i]));
        }
      }
    }
    clear();
  }

  /** Fills the sort arrays, and tells whether the entries are in order already. */
  private boolean listEntries() {
    boolean ordered = true;
    int i = 0;
    for (int number = 0; number < pageCount; number++) {
      byte[] page = pages[number];
      for (int entry = 0; entry < pageEnds[number]; i++) {
        int keyLength = Entries.keyLength(page, entry);
        references[i] = number << OFFSET_BITS | entry;
        prefixes[i] = Keys.prefix(page, entry + Entries.HEADER, keyLength);
        if (ordered && i > 0) {
          int order = Long.compareUnsigned(prefixes[i - 1], prefixes[i]);
          ordered = order < 0 || (order == 0 && compare(references[i - 1], references[i]) <= 0);
        }
        entry += Entries.HEADER + keyLength + Entries.valueLength(page, entry);
      }
    }
    return ordered;
  }

  private void clear() {
    for (int number = 0; number < pageCount; number++) {
      if (pages[number].length == pageSize + Bytes.PADDING) {
        sparePages.push(pages[number]);
      } else {
        pageBytes -= pages[number].length;
      }
    }
    // If the entries have changed in size, so must the split between pages and sort arrays.
    if (count < references.length / 2 || pageCount < sparePages.size() / 2) {
      prefixes = new long[0];
      references = new int[0];
      pageBytes = 0;
      sparePages.clear();
    }
    pages = new byte[pages.length][];
    pageCount = 0;
    room = 0;
    count = 0;
  }

  private byte[] page(int reference) {
    return pages[reference >>> OFFSET_BITS];
  }

  private static int offset(int reference) {
    return reference & ((1 << OFFSET_BITS) - 1);
  }

  @Override
  public long prefix(int reference, int depth) {
    byte[] page = page(reference);
    int entry = offset(reference);
    return Keys.prefix(
        page, entry + Entries.HEADER + depth, Entries.keyLength(page, entry) - depth);
  }

  @Override
  public int compare(int left, int right) {
    int leftKey = offset(left) + Entries.HEADER;
    int rightKey = offset(right) + Entries.HEADER;
    return Arrays.compareUnsigned(
        page(left),
        leftKey,
        leftKey + Entries.keyLength(page(left), offset(left)),
        page(right),
        rightKey,
        rightKey + Entries.keyLength(page(right), offset(right)));
  }
}
