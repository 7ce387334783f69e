package dev.sluice.changes.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.StoredList;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A window's chunks must not depend on the threads, since a chunk's number names it in a target.
 */
class SortedChangesTest {
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));

  @TempDir Path folder;

  /** Some groups net to nothing, among them a long stretch, and a few to thousands of rows. */
  private static long copies(long id) {
    return id >= 20_000 && id < 40_000 ? 0 : id % 9973 == 1 ? 3000 : id % 4;
  }

  private static boolean isDelete(long id) {
    return id > 45_000 && id % 7 == 0;
  }

  @ParameterizedTest
  @CsvSource({
    "0, 4, 1000",
    "3, 8, 1",
    "60000, 1, 300000",
    "60000, 7, 20000",
    "60000, 7, 300000",
    "800000, 1, 3000000"
  })
  void cutsAsOneReadingRowByRowWould(int groups, int threads, long chunkBytes) throws IOException {
    long[] expected =
        LongStream.range(0, groups)
            .flatMap(id -> LongStream.generate(() -> id).limit(copies(id)))
            .toArray();
    long[] deleted = LongStream.of(expected).filter(SortedChangesTest::isDelete).toArray();
    Resources resources = new Resources(MemoryBudget.of(ByteSize.mebibytes(64)), threads, folder);
    try (Workspace workspace = new Workspace(resources, Progress.NONE)) {
      SortedChanges changes =
          new SortedChanges(SCHEMA, List.of(1), sorted(groups, workspace), ById::new);
      StoredList<Cut> cuts = new StoredList<>(workspace.newDatabase(), "cuts", Cut.class);
      changes.cut(chunkBytes, cuts);

      LongStream.Builder read = LongStream.builder();
      for (Cut cut : cuts) {
        try (CellRows rows = changes.read(cut)) {
          while (rows.next()) {
            read.add(Cells.number(rows.cells().data(0), rows.cells().cell(0)));
          }
        }
      }
      assertThat(cuts).map(Cut::rows).isEqualTo(chunkLengths(expected, chunkBytes));
      assertThat(read.build().toArray()).isEqualTo(expected);
      assertThat(changes.deletes()).isEqualTo(deleted.length);
      assertThat(changes.firstDelete())
          .isEqualTo(deleted.length == 0 ? "" : "id=\"" + deleted[0] + "\"");
    }
  }

  @Test
  void largeRowsAreReadByNoMoreThreadsThanHaveRoomForOne() throws IOException {
    Resources resources = new Resources(MemoryBudget.of(ByteSize.mebibytes(4)), 16, folder);
    try (Workspace workspace = new Workspace(resources, Progress.NONE)) {
      Groups all = new Groups(workspace);
      try (ExternalSorter.EntryWriter out = all.sorter().newWriter()) {
        for (int id = 0; id < 32; id++) {
          Buffer large = row(id);
          Cells.addBytes(large, new byte[1 << 20]);
          new SortKey().of(row(id)).put(out, 0, id, large);
        }
      }
      Supplier<Netting> slow =
          () ->
              new ById() {
                @Override
                long end() {
                  LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
                  return super.end();
                }
              };
      assertThat(new SortedChanges(SCHEMA, List.of(1), all, slow).deletes()).isZero();
    }
  }

  private static Buffer row(long id) {
    Buffer row = new Buffer(0);
    Cells.addNumber(row, id);
    return row;
  }

  /** Each group has three entries, so that a range could start inside one. */
  private static Groups sorted(int groups, Workspace workspace) throws IOException {
    Groups all = new Groups(workspace);
    SortKey key = new SortKey();
    try (ExternalSorter.EntryWriter out = all.sorter().newWriter()) {
      for (int number = 0; number < 3 * groups; number++) {
        Buffer row = row(number / 3);
        key.of(row).put(out, 0, number, row);
      }
    }
    return all;
  }

  private static List<Long> chunkLengths(long[] ids, long chunkBytes) {
    List<Long> lengths = new ArrayList<>();
    long overhead = CellRows.textOverhead(SCHEMA);
    long room = 0;
    for (long id : ids) {
      long bytes = overhead + row(id).size();
      if (bytes > room) {
        lengths.add(0L);
        room = chunkBytes;
      }
      room -= bytes;
      lengths.set(lengths.size() - 1, lengths.get(lengths.size() - 1) + 1);
    }
    return lengths;
  }

  private static class ById extends Netting {
    @Override
    void begin() {}

    @Override
    public void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException {
      take(entry);
    }

    @Override
    long end() {
      long id = Cells.number(row.array(), 0);
      delete = isDelete(id);
      return copies(id);
    }
  }
}
