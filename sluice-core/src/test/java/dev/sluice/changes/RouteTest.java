package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangePlan;
import dev.sluice.changes.internal.ChangeSource;
import dev.sluice.changes.internal.Cut;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.PlanStore;
import dev.sluice.changes.internal.PlanSummary;
import dev.sluice.changes.internal.Planner;
import dev.sluice.changes.internal.Route;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.StoredList;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a backlog is cut into windows, and those into chunks. */
class RouteTest {
  @TempDir Path spill;

  /** The changes of each window on the way to the head, read chunk by chunk. */
  private static List<List<String>> follow(ScratchTable orders, long delivered, long mostRows)
      throws IOException {
    List<List<String>> windows = new ArrayList<>();
    for (long at = delivered; at != orders.head(); ) {
      Route route = Route.next(orders.table, at, orders.table.currentSnapshot(), mostRows, false);
      windows.add(
          chunks(orders, route.ends(), List.of(1), 1 << 20).stream()
              .flatMap(List::stream)
              .sorted(Comparator.comparing(change -> change.substring(1)))
              .toList());
      at = route.ends().to().snapshotId();
    }
    return windows;
  }

  private static List<List<String>> chunks(
      ScratchTable orders, Ends ends, List<Integer> key, long chunkBytes) throws IOException {
    try (Workspace workspace = new Workspace(orders.resources(), Progress.NONE)) {
      PlanStore store = new PlanStore(workspace.newDatabase());
      PlanSummary summary =
          new Planner(orders.table, orders.table.schema(), key, workspace)
              .plan(ends, DeleteLookup.OFF, store);
      ChangeSource source = new ChangePlan(summary, store).open(orders.table, workspace);
      StoredList<Cut> cuts = new StoredList<>(workspace.newDatabase(), "cuts", Cut.class);
      source.cut(chunkBytes, cuts);
      List<List<String>> chunks = new ArrayList<>();
      for (Cut cut : cuts) {
        try (ChangeRows rows = source.read(cut)) {
          chunks.add(ScratchTable.text(rows));
        }
      }
      return chunks;
    }
  }

  @Test
  void aBacklogIsCutByRowsAndAtCompactions() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long start = orders.append(orders.row(1L));
    orders.append(orders.row(2L));
    orders.append(orders.row(3L));
    orders.append(orders.row(4L));
    orders.compact(orders.find(1L).get(0).file());
    orders.mergeOnRead(orders.find(1L));

    assertThat(follow(orders, start, 2))
        .containsExactly(List.of("+2", "+3"), List.of("+4"), List.of("-1"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void positionDeletesCountTowardsACut(int version) throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    long start = orders.append(LongStream.range(1, 6).mapToObj(orders::row).toList());
    for (long id = 1; id <= 4; id++) {
      orders.mergeOnRead(orders.find(id));
    }

    assertThat(follow(orders, start, 2)).containsExactly(List.of("-1", "-2"), List.of("-3", "-4"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aCompactionThatLostRowsIsRead(int version) throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    orders.append(orders.row(1L), orders.row(2L), orders.row(3L));
    long start = orders.mergeOnRead(orders.find(3L));
    orders
        .table
        .newRewrite()
        .validateFromSnapshot(start)
        .deleteFile(orders.find(1L).get(0).file())
        .addFile(orders.files.data(List.of(orders.row(1L))).get(0))
        .commit();

    assertThat(follow(orders, start, 100)).containsExactly(List.of("-2"));
  }

  @Test
  void aRollbackIsOneWindowWhateverFollowsIt() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long first = orders.append(orders.row(1L), orders.row(2L));
    long abandoned = orders.mergeOnRead(orders.find(1L), orders.row(3L));
    orders.table.manageSnapshots().rollbackTo(first).commit();
    orders.append(orders.row(4L));

    assertThat(follow(orders, abandoned, 1)).containsExactly(List.of("+1", "-3", "+4"));
  }

  @ParameterizedTest
  @CsvSource({"1,2", "1,100", "2,2", "2,100", "3,2"})
  void theChildOfAnExpiredSnapshotShowsWhatItAppended(int version, String mergeAt)
      throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    orders.table.updateProperties().set(TableProperties.MANIFEST_MIN_MERGE_COUNT, mergeAt).commit();
    long expired = orders.append(orders.row(1L));
    orders.append(orders.row(2L));
    orders.append(orders.row(3L));
    orders.table.expireSnapshots().expireSnapshotId(expired).commit();

    assertThat(follow(orders, expired, 100)).containsExactly(List.of("+2"), List.of("+3"));
  }

  @Test
  void andWhatItDeletedUnlessItRemovedFiles() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 3);
    long first = orders.append(orders.row(1L), orders.row(2L), orders.row(3L));
    long second = orders.mergeOnRead(orders.find(1L), orders.row(4L));
    orders.table.expireSnapshots().expireSnapshotId(first).commit();
    assertThat(follow(orders, first, 100)).containsExactly(List.of("-1", "+4"));

    orders.mergeOnRead(orders.find(2L));
    orders.table.expireSnapshots().expireSnapshotId(second).commit();
    for (long expired : new long[] {first, second}) {
      assertThatThrownBy(() -> follow(orders, expired, 100))
          .isInstanceOfSatisfying(
              SluiceException.class,
              e -> assertThat(e.code()).isEqualTo(ErrorCode.FULL_RELOAD_NEEDED));
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 700, 5000})
  void chunksOfAnySizeAddUpToTheWindow(long chunkBytes) throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    for (FileFormat format : List.of(FileFormat.PARQUET, FileFormat.AVRO, FileFormat.PARQUET)) {
      orders.format = format;
      orders.append(LongStream.range(0, 60).mapToObj(id -> orders.row(id / 2, "twice")).toList());
    }
    Snapshot before = orders.table.currentSnapshot();
    orders.mergeOnRead(orders.find(0L, 7L, 8L, 29L));
    orders.append(LongStream.range(50, 150).mapToObj(orders::row).toList());

    for (Snapshot from : Arrays.asList(null, before)) {
      Ends ends = Ends.between(from, orders.table.currentSnapshot());
      List<List<String>> chunks = chunks(orders, ends, List.of(), chunkBytes);
      assertThat(chunks).hasSizeGreaterThan(1);
      assertThat(chunks.stream().flatMap(List::stream))
          .hasSize(from == null ? 180 - 24 + 100 : 24 + 100)
          .isEqualTo(chunks(orders, ends, List.of(), Long.MAX_VALUE).get(0));
    }
  }
}
