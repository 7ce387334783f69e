package dev.sluice.sort;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskSorterTest {
  private static final SorterOptions TINY =
      SorterOptions.of(ByteSize.kibibytes(32), 3).withoutSync();

  @TempDir Path root;
  private final MemoryBudget budget = MemoryBudget.of(ByteSize.kibibytes(256));

  private DiskSorter open() throws IOException {
    return DiskSorter.open(root.resolve("sorter"), budget, TINY);
  }

  /** Few letters and shared prefixes make ties, repeats and keys that are prefixes of others. */
  private static byte[] randomKey(Random random) {
    byte[] key = new byte[random.nextInt(random.nextInt(8) == 0 ? 40 : 12)];
    for (int i = random.nextBoolean() ? 0 : key.length / 2; i < key.length; i++) {
      key[i] = new byte[] {0, 1, 127, -128, -1}[random.nextInt(5)];
    }
    return key;
  }

  /**
   * A function of the key, since which of two equal keys stays is undefined. Some exceed a block.
   */
  private static byte[] valueOf(byte[] key) {
    Random random = new Random(Arrays.hashCode(key));
    random.nextInt();
    byte[] value = new byte[random.nextInt(random.nextInt(200) == 0 ? 20_000 : 20)];
    random.nextBytes(value);
    return value;
  }

  private static NavigableSet<byte[]> fill(ExternalSorter sorter, long seed, int writers, int each)
      throws IOException {
    NavigableSet<byte[]> model = new ConcurrentSkipListSet<>(Arrays::compareUnsigned);
    Workers.forEach(
        "test",
        writers,
        writers,
        number -> {
          Random random = new Random(seed * 100 + number);
          try (ExternalSorter.EntryWriter writer = sorter.newWriter()) {
            for (int i = 0; i < each; i++) {
              byte[] key = randomKey(random);
              writer.put(key, valueOf(key));
              model.add(key);
            }
          }
        });
    return model;
  }

  private static void assertHolds(ExternalSorter sorter, SortedSet<byte[]> model)
      throws IOException {
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      for (byte[] key : model) {
        assertThat(entries.next()).isTrue();
        assertThat(entries.key().toByteArray()).isEqualTo(key);
        assertThat(entries.value().toByteArray()).isEqualTo(valueOf(key));
        assertThat(entries.key().toByteArray()).isEqualTo(key);
      }
      assertThat(entries.next()).isFalse();
      assertThat(entries.next()).isFalse();
    }
  }

  private List<Path> runs() throws IOException {
    return LocalFiles.list(root.resolve("sorter")).stream()
        .filter(path -> path.toString().endsWith(".run"))
        .toList();
  }

  @Test
  void aSoleWriterHasOthersStoreItsRunsWithinTheMemory() throws IOException {
    try (DiskSorter sorter = open()) {
      NavigableSet<byte[]> model = new TreeSet<>(Arrays::compareUnsigned);
      Random random = new Random(1);
      try (ExternalSorter.EntryWriter writer = sorter.newSoleWriter()) {
        for (int i = 0; i < 10_000; i++) {
          byte[] key = randomKey(random);
          writer.put(key, valueOf(key));
          model.add(key);
        }
      }
      assertThat(runs()).hasSizeGreaterThan(10);
      sorter.sort();
      assertThat(budget.peak().bytes()).isLessThanOrEqualTo(32 << 10);
      assertHolds(sorter, model);
    }
    assertThat(budget.available()).isEqualTo(budget.limit());
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void manyWritersAgreeWithAnInMemorySortWithinTheirMemory(long seed) throws IOException {
    try (DiskSorter sorter = open()) {
      NavigableSet<byte[]> model = fill(sorter, seed, 10, 3000);
      sorter.sort();
      assertThat(sorter.mergePasses()).isGreaterThan(1);
      assertThat(budget.peak().bytes()).isLessThanOrEqualTo(32 << 10);
      assertHolds(sorter, model);
    }
    assertThat(budget.available()).isEqualTo(budget.limit());
  }

  @Test
  void sortsALargeBufferByRadix() throws IOException {
    MemoryBudget roomy = MemoryBudget.of(ByteSize.mebibytes(32));
    try (DiskSorter sorter =
        DiskSorter.open(root, roomy, SorterOptions.of(ByteSize.mebibytes(16), 1))) {
      NavigableSet<byte[]> model = fill(sorter, 4, 1, 100_000);
      sorter.sort();
      assertHolds(sorter, model);
    }
  }

  @Test
  void manyIteratorsSeekAtOnce() throws IOException {
    try (DiskSorter sorter = open()) {
      NavigableSet<byte[]> model = fill(sorter, 5, 3, 8000);
      sorter.sort();
      Workers.forEach(
          "test",
          8,
          8,
          number -> {
            Random random = new Random(number);
            try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
              for (int i = 0; i < 200; i++) {
                byte[] target = randomKey(random);
                boolean found = entries.seek(target);
                for (byte[] expected : model.tailSet(target).stream().limit(5).toList()) {
                  assertThat(found).isTrue();
                  assertThat(entries.key().toByteArray()).isEqualTo(expected);
                  found = entries.next();
                }
              }
              byte[] pastTheEnd = new byte[50];
              Arrays.fill(pastTheEnd, (byte) -1);
              assertThat(entries.seek(pastTheEnd)).isFalse();
            }
          });
    }
  }

  @Test
  void presortedInputIsNotRewrittenAndSplitsEvenly() throws IOException {
    try (DiskSorter sorter = open()) {
      try (ExternalSorter.EntryWriter writer = sorter.newWriter()) {
        for (int i = 0; i < 50_000; i++) {
          writer.put(ByteBuffer.allocate(4).putInt(i).array(), new byte[3]);
        }
      }
      List<Path> written = runs();
      sorter.sort();
      assertThat(written).hasSizeGreaterThan(100).isEqualTo(runs());
      List<Integer> cuts =
          sorter.splitKeys(4).stream().map(key -> ByteBuffer.wrap(key).getInt()).toList();
      assertThat(cuts).hasSize(3);
      for (int i = 0; i < 3; i++) {
        assertThat(cuts.get(i)).isBetween(12_500 * (i + 1) - 2000, 12_500 * (i + 1) + 2000);
      }
    }
  }

  @Test
  void isRecoveredBeforeAndAfterSorting() throws IOException {
    NavigableSet<byte[]> model;
    try (DiskSorter sorter = open()) {
      model = fill(sorter, 6, 2, 2000);
    }
    // What a kill leaves: a half-written run, and a merge's output beside its input.
    Files.write(root.resolve("sorter/000000900.run.tmp"), new byte[99]);
    Files.copy(runs().get(0), root.resolve("sorter/000000901.run"));
    try (DiskSorter sorter = open()) {
      assertThat(sorter.isSorted()).isFalse();
      model.addAll(fill(sorter, 7, 2, 2000));
      sorter.sort();
    }
    DiskSorter sorter = open();
    assertThat(sorter.isSorted()).isTrue();
    assertHolds(sorter, model);
    sorter.closeAndCleanup();
    assertThat(root.resolve("sorter")).doesNotExist();
  }

  @Test
  void closeFlushesOpenWritersAndCleanupSparesOtherFiles() throws IOException {
    byte[] longest = new byte[ExternalSorter.MAX_KEY_LENGTH];
    try (DiskSorter sorter = open()) {
      ExternalSorter.EntryWriter writer = sorter.newWriter();
      writer.put(new byte[0], valueOf(new byte[0]));
      writer.put(longest, valueOf(longest));
      assertThatThrownBy(() -> writer.put(new byte[longest.length + 1], longest))
          .hasMessageContaining("limit");
    }
    Path foreign = Files.writeString(root.resolve("sorter/notes.txt"), "mine");
    DiskSorter sorter = open();
    sorter.sort();
    NavigableSet<byte[]> model = new TreeSet<>(Arrays::compareUnsigned);
    model.addAll(List.of(new byte[0], longest));
    assertHolds(sorter, model);
    sorter.closeAndCleanup();
    assertThat(LocalFiles.list(root.resolve("sorter"))).containsExactly(foreign);
  }

  @Test
  void keepsItsStatesApart() throws IOException {
    try (DiskSorter sorter = open()) {
      assertThatThrownBy(this::open).hasMessageContaining("Another sorter");
      assertThatThrownBy(sorter::newIterator).hasMessage("Sort before reading");
      ExternalSorter.EntryWriter writer = sorter.newWriter();
      assertThatThrownBy(sorter::sort).hasMessageContaining("Close every writer");
      writer.close();
      sorter.sort();
      assertThatThrownBy(sorter::newWriter).isInstanceOf(IllegalStateException.class);
      assertHolds(sorter, new TreeSet<>());
    }
  }

  @Test
  void noDamagedByteOrMissingRunGivesWrongEntries() throws IOException {
    NavigableSet<byte[]> model;
    try (DiskSorter sorter = open()) {
      model = fill(sorter, 8, 1, 150);
      sorter.sort();
    }
    Path run = runs().get(0);
    byte[] sound = Files.readAllBytes(run);
    for (int at = 0; at < sound.length; at += 7) {
      byte[] damaged = sound.clone();
      damaged[at] ^= 0x10;
      Files.write(run, damaged);
      assertDamaged(model);
    }
    Files.write(run, Arrays.copyOf(sound, sound.length / 2));
    assertDamaged(model);
    // Some cuts leave a sound block of the index where the last block should be.
    for (int length = Math.max(0, sound.length - 500); length < sound.length; length++) {
      Files.write(run, Arrays.copyOf(sound, length));
      assertDamaged(model);
    }
    Files.delete(run);
    assertDamaged(model);
  }

  private void assertDamaged(NavigableSet<byte[]> model) {
    SluiceException error =
        catchThrowableOfType(
            SluiceException.class,
            () -> {
              try (DiskSorter sorter = open()) {
                assertHolds(sorter, model);
                // Only seeking reads the index.
                try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
                  for (byte[] key : model) {
                    entries.seek(key);
                  }
                }
              }
            });
    assertThat(error.code()).isEqualTo(ErrorCode.SPILL_DAMAGED);
  }
}
