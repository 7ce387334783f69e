package dev.sluice.deliver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.load.LakeTest;
import dev.sluice.load.LoadResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;

class DelivererTest extends LakeTest {
  private final ListSink sink = new ListSink();

  /** Takes up to a limit of rows from each chunk. */
  private static final class ListSink implements TableSink {
    final List<String> rows = new ArrayList<>();
    String cursor;
    long limit = Long.MAX_VALUE;

    @Override
    public Optional<Cursor> cursor() throws IOException {
      return cursor == null ? Optional.empty() : Optional.of(Cursor.fromJson(cursor));
    }

    @Override
    public WindowWriter begin(Window window) {
      List<String> pending = new ArrayList<>();
      return new WindowWriter() {
        @Override
        public long send(Chunk chunk) {
          List<String> taken =
              list(chunk.rows()).stream().limit(limit).map(row -> text(row)).toList();
          pending.addAll(taken);
          return taken.size();
        }

        @Override
        public void commit(Acknowledgement acknowledgement) {
          rows.addAll(pending);
          cursor = acknowledgement.cursor().toJson();
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public void close() {}
  }

  private DeliveryResult deliver() {
    return new Deliverer(lake).deliver(TABLE, sink, Progress.NONE);
  }

  private String refusal(ErrorCode code) {
    String cursor = sink.cursor;
    List<String> rows = List.copyOf(sink.rows);
    SluiceException error = catchThrowableOfType(SluiceException.class, this::deliver);
    assertThat(error.code()).isEqualTo(code);
    assertThat(sink.cursor).isEqualTo(cursor);
    assertThat(sink.rows).isEqualTo(rows);
    return error.getMessage();
  }

  private LoadResult add(String... rows) {
    return load(keyed(file(UUID.randomUUID() + ".csv", "id,v", String.join("\n", rows))));
  }

  @Test
  void sendsLiveRowsFirstAndThenOnlyAppends() {
    add("1,a", "2,a");
    add("2,b");
    assertThat(deliver().rows()).isEqualTo(2);
    assertThat(deliver().rows()).isZero();
    add("3,c");
    add("4,d", "5,d");
    DeliveryResult appended = deliver();
    assertThat(appended.rows()).isEqualTo(3);
    assertThat(appended.to().snapshotId()).hasValue(table().currentSnapshot().snapshotId());
    add("6,e");
    expireAllButCurrent();
    assertThat(deliver().to().rows()).isEqualTo(6);
    assertThat(sink.rows).containsExactlyInAnyOrderElementsOf(rows());
  }

  @Test
  void followsATableFromBeforeItsFirstSnapshot() {
    lake.catalog()
        .createTable(
            TABLE,
            new Schema(
                NestedField.required(1, "id", Types.LongType.get()),
                NestedField.optional(2, "v", Types.StringType.get())));
    assertThat(deliver().to().snapshotId()).isEmpty();
    add("1,a");
    deliver();
    assertThat(sink.rows).containsExactly("1,a");
  }

  @Test
  void refusesEveryOtherWindow() throws IOException {
    long start = add("1,a").snapshotId().orElseThrow();
    long delivered = add("2,a").snapshotId().orElseThrow();
    deliver();
    add("1,b");
    add("3,b");
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("overwrite");
    table().manageSnapshots().setCurrentSnapshot(start).commit();
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("rolled back");
    table().manageSnapshots().setCurrentSnapshot(delivered).commit();
    compact();
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("replace");
    add("4,a");
    expireAllButCurrent();
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("expired");
    table().updateSchema().renameColumn("v", "w").commit();
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("columns have changed");
    lake.catalog().dropTable(TABLE);
    add("1,a");
    assertThat(refusal(ErrorCode.WINDOW_REFUSED)).contains("created again");
  }

  @Test
  void aSinkThatMissesARowGetsNoCursor() {
    add("1,a", "2,a");
    sink.limit = 1;
    assertThat(refusal(ErrorCode.TARGET_FAILED)).contains("accepted 1 rows");
  }

  @Test
  void readsTheFirstCursorFormatAndRefusesANewerOne() throws IOException {
    String stored =
        "{\"format\":1,\"tableUuid\":\"f79c3e09-677c-4bbd-a479-3f349cb785e7\",\"snapshotId\":9007199254740993,\"schemaId\":0,\"windows\":2,\"rows\":5}";
    assertThat(Cursor.fromJson(stored).snapshotId()).hasValue(9007199254740993L);
    assertThat(Cursor.fromJson(stored).toJson()).isEqualTo(stored);
    sink.cursor = stored.replace("\"format\":1", "\"format\":2");
    assertThat(refusal(ErrorCode.NEWER_FORMAT)).contains("Upgrade");
  }
}
