package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.cells.ValueText;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.lake.RandomValues;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random nested rows go from Iceberg's writer through a load, and Iceberg's reader and DuckDB must
 * find them unchanged.
 */
class NestedColumnsTest extends LakeTest {
  private List<Record> create(int seed, int count) {
    Random random = new Random(seed);
    AtomicInteger ids = new AtomicInteger();
    Schema schema =
        new Schema(
            TypeUtil.assignFreshIds(
                    Types.StructType.of(
                        IntStream.range(0, 4)
                            .mapToObj(
                                i ->
                                    NestedField.optional(
                                        0, "c" + i, RandomValues.nestedType(i, random)))
                            .toList()),
                    ids::incrementAndGet)
                .asStructType()
                .fields());
    lake.catalog()
        .buildTable(TABLE, schema)
        .withProperty("format-version", "3")
        .withProperty(TableProperties.DEFAULT_WRITE_METRICS_MODE, "full")
        .create();
    Types.StructType type = table().schema().asStruct();
    return Stream.generate(() -> (Record) RandomValues.next(type, random)).limit(count).toList();
  }

  private List<String> stored() {
    return list(IcebergGenerics.read(table()).build()).stream()
        .map(NestedColumnsTest::comparable)
        .toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
  void otherReadersSeeWhatAnotherWriterWrote(int seed) throws IOException {
    List<Record> rows = create(seed, 2500);
    DataFile theirs = foreignFile(FileFormat.PARQUET, null, rows);
    Path input = LocalFileIO.path(theirs.location());
    // With little memory the input's columns spill, and the output's take several turns.
    memory = ByteSize.mebibytes(seed % 2 == 0 ? 4 : 32);
    threads = 1;
    load(request(input));

    assertThat(stored()).isEqualTo(rows.stream().map(NestedColumnsTest::comparable).toList());
    assertThat(duckDb("SELECT t::VARCHAR FROM read_parquet(" + dataFileList() + ") t"))
        .isEqualTo(duckDb("SELECT t::VARCHAR FROM read_parquet('" + input + "') t"));
    DataFile ours = dataFiles().get(0).file();
    assertThat(ours.valueCounts()).isEqualTo(theirs.valueCounts());
    assertThat(ours.nullValueCounts()).isEqualTo(theirs.nullValueCounts());
    assertThat(Objects.requireNonNullElse(ours.nanValueCounts(), Map.of()))
        .isEqualTo(Objects.requireNonNullElse(theirs.nanValueCounts(), Map.of()));
  }

  @Test
  void aRowWithMoreElementsThanAPageHoldsSpansPages() {
    memory = ByteSize.mebibytes(4);
    String many =
        IntStream.range(0, 70_000)
            .mapToObj(i -> i % 7 == 0 ? "null" : "" + i % 10)
            .collect(Collectors.joining(","));
    load(
        request(
            file(
                "a.jsonl",
                "{\"id\":1,\"v\":[5]}",
                "{\"id\":2,\"v\":[" + many + "]}",
                "{\"id\":3,\"v\":[]}")));

    assertThat(stored())
        .containsExactly("(1,[5])", "(2,[" + many.replace("null", "NULL") + "])", "(3,[])");
    assertThat(duckDb("SELECT id, len(v), list_count(v) FROM read_parquet(" + dataFileList() + ")"))
        .containsExactly("1,1,1", "2,70000,60000", "3,0,0");
  }

  @Test
  void schemaNamesNestedTypesAndAKeyCannotBeOne() {
    Path input = file("a.jsonl", "{\"id\":1,\"m\":{\"a\":[1]},\"s\":{\"x y\":2}}");
    assertThat(refused(ErrorCode.INVALID_ARGUMENT, request(input).key(List.of("s"))))
        .contains("A key needs columns that are not nested");
    assertThat(refused(ErrorCode.INVALID_ARGUMENT, request(input).unique(List.of("s"))))
        .contains("--unique names");
    String types = "m map<string, list<int>>, s struct<\"x y\": decimal(5,1), z string>";
    load(request(input).schema(types));
    load(request(file("b.csv", "id", "2")).schema(types));

    assertThat(stored()).containsExactlyInAnyOrder("(1,{a:[1]},(2.0,NULL))", "(2,NULL,NULL)");
    assertThatThrownBy(() -> request(input).schema("m map<string>"))
        .hasMessageContaining("map<KEY, VALUE>");
  }

  /** Text that is equal where values are, whichever reader made them. */
  private static String comparable(Object value) {
    if (value instanceof Record struct) {
      return IntStream.range(0, struct.size())
          .mapToObj(i -> comparable(struct.get(i)))
          .collect(Collectors.joining(",", "(", ")"));
    } else if (value instanceof List<?> list) {
      return list.stream()
          .map(NestedColumnsTest::comparable)
          .collect(Collectors.joining(",", "[", "]"));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> comparable(entry.getKey()) + ":" + comparable(entry.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    return value == null ? "NULL" : ValueText.of(value);
  }
}
