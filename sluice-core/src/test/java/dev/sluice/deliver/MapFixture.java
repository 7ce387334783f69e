package dev.sluice.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.lake.Lake;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.Loader;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table of ids and names, and its delivery to a map. */
abstract class MapFixture {
  static final TableIdentifier NAME = TableIdentifier.of("shop", "orders");

  @TempDir Path folder;
  Lake lake;
  final MapSink sink = new MapSink();

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("lake"));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  Resources resources() {
    return new Resources(MemoryBudget.of(ByteSize.mebibytes(48)), 1, folder.resolve("spill"));
  }

  Path state() {
    return folder.resolve("state");
  }

  Table table() {
    return lake.table(NAME);
  }

  long head() {
    return table().currentSnapshot().snapshotId();
  }

  void load(List<String> key, String... rows) {
    byte[] csv = ("id,name\n" + String.join("\n", rows)).getBytes(UTF_8);
    LoadRequest.Builder request = LoadRequest.into(NAME).input(new ByteArrayInputStream(csv));
    new Loader(lake, resources())
        .load((key.isEmpty() ? request : request.key(key)).build(), Progress.NONE);
  }

  void loadById(String... rows) {
    load(List.of("id"), rows);
  }

  /** Returns the stages of the work. */
  List<String> deliver(DeliveryOptions.Builder options) {
    List<String> stages = new ArrayList<>();
    Progress progress =
        new Progress() {
          @Override
          public void stage(String stage, long total, Unit unit) {
            stages.add(stage);
          }

          @Override
          public void advance(long amount) {}
        };
    new Deliverer(lake, resources(), state()).deliver(NAME, sink, options.build(), progress);
    return stages;
  }

  /** As another engine does it. */
  void expireAll() {
    table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
  }

  static void assertStops(ThrowingCallable action, ErrorCode code, String... words) {
    assertThatThrownBy(action)
        .hasMessageContainingAll(words)
        .isInstanceOfSatisfying(
            SluiceException.class, error -> assertThat(error.code()).isEqualTo(code));
  }
}
