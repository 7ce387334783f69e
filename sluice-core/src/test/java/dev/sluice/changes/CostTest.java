package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Resources;
import dev.sluice.testkit.lake.PlacedRow;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a window reads, and what it holds in memory. */
class CostTest {
  @TempDir Path spill;

  private static List<Record> rows(ScratchTable orders, int from, int to) {
    Random random = new Random(from);
    return IntStream.range(from, to)
        .mapToObj(id -> orders.row(id * 7919L, new BigInteger(200, random).toString(36), id % 100))
        .toList();
  }

  private static ChangeWindow counted(ScratchTable orders, CountingFileIO io, long from, long to) {
    return ChangeWindow.between(
        io.view(orders.table), OptionalLong.of(from), to, List.of("id"), orders.resources());
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aPositionDeleteReadsOnePageOfTheKey(int version) throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    orders.table.updateProperties().set(TableProperties.PARQUET_PAGE_ROW_LIMIT, "2000").commit();
    DataFile file = orders.files.data(rows(orders, 0, 40_000)).get(0);
    orders.table.newAppend().appendFile(file).commit();
    long before = orders.head();
    long after = orders.mergeOnRead(List.of(new PlacedRow(file, 30_000, orders.row())));
    CountingFileIO io = new CountingFileIO(orders.table.io());

    ChangeWindow window = counted(orders, io, before, after);
    assertThat(window.rereadRows()).isZero();
    assertThat(ScratchTable.text(window)).containsExactly("-" + 30_000 * 7919L);
    assertThat(io.bytesRead(file.location()))
        .isPositive()
        .isLessThan(file.columnSizes().get(1) / 5);
  }

  @Test
  void aRemovedFileIsReadForItsKeysAloneIfNothingCanHaveBeenCarriedOver() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(rows(orders, 0, 2000));
    DataFile file = TableRows.files(orders.table).get(0).file();
    long after = orders.overwrite(file, List.of());
    CountingFileIO io = new CountingFileIO(orders.table.io());

    assertThat(ScratchTable.text(counted(orders, io, before, after))).hasSize(2000);
    assertThat(io.bytesRead(file.location())).isLessThan(file.fileSizeInBytes() / 4);
  }

  @Test
  void planningReadsNoRowsAndAnAppendOnlyItsOwnFiles() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L));
    String oldManifest =
        orders.table.currentSnapshot().allManifests(orders.table.io()).get(0).path();
    long after = orders.append(orders.row(2L));
    CountingFileIO io = new CountingFileIO(orders.table.io());

    ChangeWindow window = counted(orders, io, before, after);
    assertThat(io.filesRead()).isEmpty();
    assertThat(ScratchTable.text(window)).containsExactly("+2");
    assertThat(io.filesRead()).containsExactly(orders.find(2L).get(0).file().location());
    assertThat(io.bytesRead(oldManifest)).isZero();
  }

  @Test
  void anEqualityDeleteOnTheKeyReadsNoDataFile() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L), orders.row(2L));
    DeleteFile deletes = orders.files.globalEqualityDeletes(List.of("id"), List.of(orders.row(1L)));
    long after = orders.commit(deletes);
    CountingFileIO io = new CountingFileIO(orders.table.io());

    assertThat(ScratchTable.text(counted(orders, io, before, after))).containsExactly("-1");
    assertThat(io.filesRead()).containsExactly(deletes.location());
  }

  @Test
  void anotherEqualityDeleteRereadsOnlyFilesWithinItsBounds() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L, "a", 1), orders.row(2L, "a", 2), orders.row(3L, "a", 3));
    long before = orders.append(orders.row(4L, "a", 50), orders.row(5L, "a", 60));
    long after =
        orders.commit(
            orders.files.globalEqualityDeletes(List.of("amount"), List.of(orders.row(0L, "", 50))));

    ChangeWindow window = orders.window(before, after, "id");
    assertThat(window.rereadRows()).isEqualTo(2);
    assertThat(ScratchTable.text(window)).containsExactly("-4");
  }

  @Test
  @Tag("slow")
  void threadsThatShareOneFileTakeEachRowOnce() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(-1L));
    DataFile file =
        orders.files.data(LongStream.range(0, 200_000).mapToObj(orders::row).toList()).get(0);
    orders.table.newAppend().appendFile(file).commit();
    List<PlacedRow> gone = new ArrayList<>(orders.find(-1L));
    // The file's three parts meet at 66,666 and 133,333.
    List<Long> deleted = List.of(0L, 66_665L, 133_333L, 199_999L);
    deleted.forEach(id -> gone.add(new PlacedRow(file, id, orders.row(id))));
    long after = orders.mergeOnRead(gone);

    List<String> found =
        ScratchTable.text(
            ChangeWindow.between(
                orders.table,
                OptionalLong.of(before),
                after,
                List.of("id"),
                new Resources(MemoryBudget.of(ByteSize.mebibytes(64)), 4, spill)));

    Set<String> expected = new HashSet<>(Set.of("--1"));
    LongStream.range(0, 200_000)
        .filter(id -> !deleted.contains(id))
        .forEach(id -> expected.add("+" + id));
    assertThat(found.size()).isEqualTo(expected.size());
    assertThat(expected.equals(new HashSet<>(found))).isTrue();
  }

  @Test
  void aWindowManyTimesTheBudgetIsNettedOnDisk() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(rows(orders, 0, 10_000));
    long before = orders.append(rows(orders, 10_000, 20_000));
    List<PlacedRow> placed = TableRows.placed(orders.table);
    orders.mergeOnRead(IntStream.range(0, 5000).mapToObj(i -> placed.get(4 * i)).toList());
    orders.commit(
        orders.files.globalEqualityDeletes(
            List.of("region"),
            IntStream.range(0, 5000).mapToObj(i -> placed.get(4 * i + 1).row()).toList()));
    orders.compact(placed.get(0).file());
    long after = orders.append(rows(orders, 20_000, 21_000));
    MemoryBudget budget = MemoryBudget.of(ByteSize.kibibytes(96));

    ChangeWindow window =
        ChangeWindow.between(
            orders.table,
            OptionalLong.of(before),
            after,
            List.of("id"),
            new Resources(budget, 2, spill));
    window.rows().close();
    try (Stream<Path> scratch = Files.walk(spill)) {
      assertThat(
              scratch
                  .filter(file -> file.toString().contains("sorter-"))
                  .mapToLong(file -> file.toFile().length())
                  .sum())
          .isGreaterThan(8 * budget.limit().bytes());
    }
    List<String> expected = new ArrayList<>();
    IntStream.range(0, 20_000).filter(i -> i % 4 < 2).forEach(i -> expected.add("-" + i * 7919L));
    rows(orders, 20_000, 21_000).forEach(row -> expected.add("+" + ScratchTable.text(row)));
    assertThat(ScratchTable.text(window)).isEqualTo(expected);
    assertThat(budget.available()).isEqualTo(budget.limit());
    assertThat(spill).isEmptyDirectory();
  }
}
