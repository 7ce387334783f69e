package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.load.LakeTest;
import dev.sluice.testkit.lake.RandomValues;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderComparators;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both writers follow an existing table's codec, sizes, metrics and sort order. */
class TablePropertiesTest extends IngestFixture {
  private static final int ROWS = 3000;

  private void create(
      SourceTable source, Map<String, String> properties, UnaryOperator<SortOrder.Builder> order) {
    Schema schema = source.schema();
    lake.catalog()
        .buildTable(TABLE, schema)
        .withProperties(properties)
        .withProperty("format-version", "3")
        .withSortOrder(order.apply(SortOrder.builderFor(schema)).build())
        .create();
  }

  private void write(boolean loading, SourceTable source, List<Record> rows) throws IOException {
    if (loading) {
      load(keyed(LocalFileIO.path(foreignFile(FileFormat.PARQUET, null, rows).location())));
    } else {
      ingest(
          in ->
              IntStream.range(0, rows.size())
                  .forEach(i -> in.writer(source).insert(at(i), rows.get(i))));
    }
  }

  private static List<Record> orders() {
    return LongStream.range(0, ROWS)
        .mapToObj(id -> row(ORDERS, id, "r" + id % 7, "note " + id * id))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "gzip,true",
    "gzip,false",
    "snappy,true",
    "snappy,false",
    "lz4_raw,true",
    "uncompressed,true",
    "zstd,false"
  })
  void theCodecIsTheTables(String codec, boolean loading) throws IOException {
    create(
        ORDERS,
        Map.of(
            TableProperties.PARQUET_COMPRESSION,
            codec,
            TableProperties.PARQUET_COMPRESSION_LEVEL,
            "9"),
        order -> order);
    write(loading, ORDERS, orders());

    assertThat(
            duckDb(
                "SELECT DISTINCT lower(compression) FROM parquet_metadata(" + dataFileList() + ")"))
        .containsExactly(codec);
    assertThat(duckDb("SELECT count(*), max(note) FROM read_parquet(" + dataFileList() + ")"))
        .containsExactly(ROWS + ",note 99856");
    assertThat(rows()).isEqualTo(orders().stream().map(LakeTest::text).sorted().toList());
  }

  @Test
  void aCodecThatCannotBeWrittenIsRefusedBeforeTheInputIsRead() {
    create(ORDERS, Map.of(TableProperties.PARQUET_COMPRESSION, "brotli"), order -> order);
    assertThat(refused(ErrorCode.UNSUPPORTED, request(file("a.csv", "id", "1"))))
        .contains("write.parquet.compression-codec is \"brotli\"");
    assertThat(stages).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void sizesAndMetricsAreTheTables(boolean loading) throws IOException {
    create(
        ORDERS,
        Map.of(
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
            "16000",
            TableProperties.PARQUET_COMPRESSION,
            "uncompressed",
            TableProperties.DEFAULT_WRITE_METRICS_MODE,
            "counts",
            TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + "note",
            "truncate(3)",
            TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + "region",
            "none"),
        order -> order);
    write(loading, ORDERS, orders());

    assertThat(dataFiles())
        .hasSizeGreaterThan(2)
        .extracting(FileScanTask::file)
        .allSatisfy(
            file -> {
              assertThat(file.fileSizeInBytes()).isLessThan(32_000);
              assertThat(file.valueCounts()).containsOnlyKeys(1, 3);
              assertThat(file.lowerBounds())
                  .isEqualTo(Map.of(3, ByteBuffer.wrap("not".getBytes(UTF_8))));
            });
  }

  static Stream<Arguments> sortedTypes() {
    // Iceberg's own comparator takes a UUID's halves as signed, against its specification.
    List<Type> types =
        RandomValues.TYPES.stream().filter(type -> !(type instanceof Types.UUIDType)).toList();
    return IntStream.range(0, types.size())
        .mapToObj(i -> Arguments.of(types.get(i), i % 3 != 0, i % 2 == 0));
  }

  @ParameterizedTest
  @MethodSource("sortedTypes")
  void filesAreInTheTablesSortOrder(Type type, boolean loading, boolean descending)
      throws IOException {
    SourceTable source = source("id long, v " + type + ", note string", "id");
    create(
        source,
        Map.of(),
        order ->
            (descending
                    ? order.asc(Expressions.bucket("id", 3)).desc("v")
                    : order.asc(Expressions.bucket("id", 3)).asc("v"))
                .desc("note", NullOrder.NULLS_FIRST));
    Random random = new Random(7);
    List<NestedField> columns = source.schema().columns();
    List<Record> rows =
        LongStream.range(0, 600)
            .mapToObj(
                id ->
                    row(
                        source,
                        id % 500,
                        RandomValues.next(columns.get(1), random),
                        RandomValues.next(columns.get(2), random)))
            .toList();
    write(loading, source, rows);

    Comparator<StructLike> order =
        SortOrderComparators.forSchema(table().schema(), table().sortOrder());
    assertThat(
            list(IcebergGenerics.read(table()).build()).stream()
                .<StructLike>map(row -> new InternalRecordWrapper(row.struct()).wrap(row))
                .toList())
        .isSortedAccordingTo(order);
    assertThat(dataFiles())
        .singleElement()
        .matches(task -> task.file().sortOrderId() == table().sortOrder().orderId());
    assertThat(rows())
        .isEqualTo(rows.subList(100, 600).stream().map(LakeTest::text).sorted().toList());
  }

  @Test
  void anIngestFindsTheRowsOfASortedTableAgain() throws IOException {
    create(ORDERS, Map.of(), order -> order.desc("note"));
    write(false, ORDERS, orders());
    ingest(in -> in.writer(ORDERS).insert(at(ROWS), row(ORDERS, 12L, "new", "new")));
    assertThat(rows()).hasSize(ROWS).contains("12,new,new").doesNotContain("12,r5,note 144");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void filesClaimNoOrderIfASortKeyWasTooLongToCompare(boolean loading) throws IOException {
    create(ORDERS, Map.of(), order -> order.asc("note"));
    write(
        loading,
        ORDERS,
        List.of(
            row(ORDERS, 1L, "a", "x".repeat(20_000) + "b"),
            row(ORDERS, 2L, "a", "x".repeat(20_000) + "a")));
    assertThat(dataFiles().get(0).file().sortOrderId()).isZero();
  }
}
