package dev.sluice.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.deliver.ArrowRecords;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TaggedRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;

/** The part of {@link SinkContract} about a caller's own rows. */
abstract class TaggedRowsContract extends DeliveryFixture {
  private static final Schema TAGGED =
      new Schema(
          Stream.concat(
                  Orders.COLUMNS.stream(),
                  Stream.of(
                      NestedField.optional(3, TaggedRows.CHANGE_TYPE, Types.StringType.get())))
              .toList(),
          Set.of(1));

  List<String> names() {
    return targetRows().stream().map(row -> row.get("name")).sorted().toList();
  }

  /** Each change is a tag, an id and perhaps a name. */
  DeliveryResult send(String from, String to, String... changes) {
    List<Record> records = new ArrayList<>();
    for (String change : changes) {
      String[] parts = change.split(" ", 3);
      Record record = GenericRecord.create(TAGGED);
      record.set(0, Long.valueOf(parts[1]));
      record.set(1, parts.length > 2 ? parts[2] : null);
      record.set(2, parts[0]);
      records.add(record);
    }
    return deliverer()
        .deliver(
            TaggedRows.of("stream", from, to, TAGGED, records),
            sink(),
            options().build(),
            Progress.NONE);
  }

  @Test
  void theLastTaggedActionForAKeyWins() {
    send("0", "1", "INSERT 1 a", "INSERT 2 b", "INSERT 3 c", "INSERT 4 d", "UPDATE 4 e");
    assertThat(names()).containsExactly("a", "b", "c", "e");
    DeliveryResult result =
        send(
            "1",
            "2",
            "UPDATE_BEFORE 1 a",
            "UPDATE_AFTER 1 f",
            "UPDATE_BEFORE 2 b",
            "UPDATE_AFTER 20 g",
            "DELETE 3",
            "DELETE 4",
            "INSERT 4 h",
            "INSERT 5 i",
            "DELETE 5");
    assertThat(names()).containsExactly("f", "g", "h");
    assertThat(result.to().position()).hasValue("2");
  }

  @Test
  void anUpdateBeforeDeletesOnlyWhenItIsCertainlyPaired() {
    send("0", "1", "INSERT 1 a", "INSERT 2 b", "INSERT 3 c", "UPDATE_BEFORE 3", "UPDATE 4 d");
    assertThat(names()).containsExactly("a", "b", "d");
    send("1", "2", "UPDATE_AFTER 1 e", "UPDATE_BEFORE 1", "UPDATE_AFTER 2 f", "UPDATE_BEFORE 2");
    assertThat(names()).containsExactly("d", "e", "f");
    send("2", "3", "UPDATE_BEFORE 1", "UPDATE_BEFORE 2", "UPDATE_AFTER 1 g", "UPDATE_AFTER 2 h");

    for (String[] unpaired :
        new String[][] {
          {"UPDATE_BEFORE 1"},
          {"UPDATE_BEFORE 1", "INSERT 7 x", "UPDATE 2 x"},
          {"INSERT 7 x", "UPDATE_BEFORE 7"},
          {"UPDATE_BEFORE 1", "UPDATE_AFTER 1 x", "UPDATE_BEFORE 1"}
        }) {
      assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("3", "4", unpaired)))
          .contains("directly before");
    }
    assertThat(names()).containsExactly("d", "g", "h");
  }

  @Test
  void nestedRecordsAreReadByName() {
    Types.StructType place =
        Types.StructType.of(
            NestedField.optional(5, "lat", Types.IntegerType.get()),
            NestedField.optional(6, "lon", Types.IntegerType.get()));
    Schema schema =
        new Schema(
            List.of(
                Orders.COLUMNS.get(0),
                NestedField.optional(2, "places", Types.ListType.ofOptional(4, place)),
                TAGGED.findField(3)),
            Set.of(1));
    Function<Record, DeliveryResult> send =
        given ->
            deliverer()
                .deliver(
                    TaggedRows.of(
                        "stream",
                        "0",
                        "1",
                        schema,
                        List.of(
                            GenericRecord.create(schema)
                                .copy(
                                    "id",
                                    1L,
                                    "places",
                                    List.of(given),
                                    TaggedRows.CHANGE_TYPE,
                                    "INSERT"))),
                    sink(),
                    options().build(),
                    Progress.NONE);

    Record lacking = GenericRecord.create(Types.StructType.of(place.field("lon"))).copy("lon", 2);
    assertFails(ErrorCode.WINDOW_REFUSED, () -> send.apply(lacking));
    send.apply(
        GenericRecord.create(Types.StructType.of(place.field("lon"), place.field("lat")))
            .copy("lat", 1, "lon", 2));
    assertThat(targetRows().get(0).get("places")).matches(".*lat\\W+1\\W+lon\\W+2.*");
  }

  @Test
  void taggedWindowsMustBeKnownInOrderAndTheSameOnReplay() {
    send("0", "1", "INSERT 1 a");
    assertThat(send("0", "1", "INSERT 1 a").rows()).isZero();
    assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("0", "1", "INSERT 1 b")))
        .contains("other rows");
    assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("5", "6", "INSERT 2 b")))
        .contains("does not start");
    assertThat(
            assertFails(ErrorCode.WINDOW_REFUSED, () -> send("1", "2", "INSERT 2 b", "UPSERT 3 c")))
        .contains("Row 2", "UPSERT");
    assertThat(
            assertFails(
                ErrorCode.WINDOW_REFUSED,
                () -> send("1", "2", "INSERT 2 half" + Character.highSurrogate(0x1F600))))
        .contains("Row 1", "not exactly a string");
    assertThat(names()).containsExactly("a");
    send("1", "2", "INSERT 2 b");
    assertThat(names()).containsExactly("a", "b");
  }

  @Test
  void arrowBatchesArriveLikeRecords() {
    try (RootAllocator memory = new RootAllocator();
        BigIntVector ids = new BigIntVector("id", memory);
        VarCharVector names = new VarCharVector("name", memory);
        VarCharVector tags = new VarCharVector(TaggedRows.CHANGE_TYPE, memory);
        VectorSchemaRoot batch = VectorSchemaRoot.of(tags, ids, names)) {
      List<String> changes = List.of("INSERT", "INSERT", "DELETE", "UPDATE");
      for (int row = 0; row < changes.size(); row++) {
        ids.setSafe(row, row % 2);
        names.setSafe(row, ("né " + row).getBytes(UTF_8));
        tags.setSafe(row, changes.get(row).getBytes(UTF_8));
      }
      batch.setRowCount(changes.size());
      TaggedRows rows =
          TaggedRows.of(
              "stream", "0", "1", Orders.KEYED, ArrowRecords.of(Orders.KEYED, List.of(batch)));
      deliverer().deliver(rows, sink(), options().build(), Progress.NONE);

      names.setSafe(3, new byte[] {'n', (byte) 0xE9});
      TaggedRows latin =
          TaggedRows.of(
              "stream", "1", "2", Orders.KEYED, ArrowRecords.of(Orders.KEYED, List.of(batch)));
      assertThat(
              assertFails(
                  ErrorCode.WINDOW_REFUSED,
                  () -> deliverer().deliver(latin, sink(), options().build(), Progress.NONE)))
          .contains("not UTF-8");
    }
    assertThat(names()).containsExactly("né 3");
  }
}
