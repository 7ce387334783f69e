package dev.sluice.internal.spill;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/** A set of numbers from zero up, one bit each, that pages to disk when it outgrows its memory. */
public final class PagedBits implements Closeable {
  private static final int PAGE_BYTES = 512;
  private static final int PAGE_BITS = PAGE_BYTES * Byte.SIZE;
  private static final int BLOCK = BlockFile.HEADER + PAGE_BYTES;
  private static final int SLOT_BYTES = BLOCK + 32;

  private final BlockFile file;
  private final MemoryBudget.Reservation memory;

  // Page n can only be in slot n modulo the number of slots.
  private final byte[][] slots;
  private final long[] pageInSlot;
  private long pagesInFile;

  public PagedBits(Path path, MemoryBudget budget, long bytes) throws IOException {
    int count = Bytes.clamp(bytes / SLOT_BYTES, 1, 1 << 22);
    try (Closer undo = new Closer()) {
      this.memory =
          undo.add(budget.reserve(new ByteSize((long) count * SLOT_BYTES), "a set of keys"));
      this.file = BlockFile.create(path);
      undo.transfer();
    }
    this.slots = new byte[count][];
    this.pageInSlot = new long[count];
  }

  public boolean contains(long number) throws IOException {
    return (page(number)[offset(number)] & bit(number)) != 0;
  }

  public void add(long number) throws IOException {
    page(number)[offset(number)] |= bit(number);
  }

  private static int offset(long number) {
    return BlockFile.HEADER + (int) (number % PAGE_BITS) / Byte.SIZE;
  }

  private static byte bit(long number) {
    return (byte) (1 << (number % Byte.SIZE));
  }

  private byte[] page(long number) throws IOException {
    long page = number / PAGE_BITS;
    int slot = (int) (page % slots.length);
    if (slots[slot] == null) {
      slots[slot] = new byte[BLOCK];
    } else if (pageInSlot[slot] != page) {
      store(pageInSlot[slot], slots[slot]);
      if (page < pagesInFile) {
        file.read(page * BLOCK, slots[slot]);
      } else {
        Arrays.fill(slots[slot], (byte) 0);
      }
    }
    pageInSlot[slot] = page;
    return slots[slot];
  }

  private void store(long page, byte[] block) throws IOException {
    for (; pagesInFile < page; pagesInFile++) {
      file.write(pagesInFile * BLOCK, new byte[BLOCK], PAGE_BYTES);
    }
    file.write(page * BLOCK, block, PAGE_BYTES);
    pagesInFile = Math.max(pagesInFile, page + 1);
  }

  @Override
  public void close() throws IOException {
    try (memory) {
      file.close();
    }
  }
}
