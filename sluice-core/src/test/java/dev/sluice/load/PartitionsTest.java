package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.scan.TableReader;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.lake.RandomValues;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionsTest extends LakeTest {
  static Stream<Arguments> everyTransformOfEveryType() {
    List<Transform<?, ?>> transforms =
        List.of(
            Transforms.identity(),
            Transforms.bucket(5),
            Transforms.truncate(3),
            Transforms.year(),
            Transforms.month(),
            Transforms.day(),
            Transforms.hour(),
            Transforms.alwaysNull());
    return RandomValues.TYPES.stream()
        .flatMap(
            type ->
                transforms.stream()
                    .filter(
                        transform ->
                            transform.canTransform(type)
                                && (!transform.isVoid() || type.typeId() == Type.TypeID.LONG))
                    .map(transform -> Arguments.of(type, transform)));
  }

  @ParameterizedTest
  @MethodSource("everyTransformOfEveryType")
  void eachRowIsStoredExactlyInThePartitionThatIcebergComputes(
      Type type, Transform<?, ?> transform) {
    Random random = new Random(1);
    List<String> values =
        Stream.generate(() -> ValueText.of(RandomValues.next(type, random))).limit(9).toList();
    Path input =
        file(
            "a.csv",
            "n,c",
            30,
            i ->
                i
                    + ","
                    + (i % 10 == 9 ? "" : '"' + values.get(i % 10).replace("\"", "\"\"") + '"'));
    load(request(input).schema("c " + type).partitionBy(transform + "(c)").formatVersion(3));

    List<String> given =
        IntStream.range(0, 30)
            .mapToObj(i -> i + "," + (i % 10 == 9 ? "NULL" : values.get(i % 10)))
            .sorted()
            .toList();
    assertThat(list(lake.rows(table())))
        .map(LakeTest::text)
        .containsExactlyInAnyOrderElementsOf(given);
    // Iceberg's generic reader leaves the constant of such a partition as a bare number.
    if (!transform.isIdentity() || type.typeId() != Type.TypeID.TIMESTAMP_NANO) {
      assertThat(rows()).isEqualTo(given);
    }
    Table table = table();
    PartitionKey expected = new PartitionKey(table.spec(), table.schema());
    InternalRecordWrapper internal = new InternalRecordWrapper(table.schema().asStruct());
    for (FileScanTask file : dataFiles()) {
      // Without the partition's constants, so that the values are those in the file.
      for (Record row :
          list(
              FormatModelRegistry.<Record, Object>readBuilder(
                      FileFormat.PARQUET, Record.class, table.io().newInputFile(file.file()))
                  .project(table.schema())
                  .build())) {
        expected.partition(internal.wrap(row));
        assertThat(table.spec().partitionToPath(file.partition())).isEqualTo(expected.toPath());
      }
    }
    assertThat(dataFiles())
        .extracting(file -> table.spec().partitionToPath(file.partition()))
        .doesNotHaveDuplicates();
  }

  /** Read as a double and then narrowed, the last float would become its neighbour. */
  @ParameterizedTest
  @ValueSource(strings = {"float", "double"})
  void aPartitionMayBeAnyFloatingPointValue(String type) {
    List<String> values = List.of("NaN", "Infinity", "-Infinity", "-0.0", "0.0", "7.038531E-26");
    Path input = file("a.csv", "n,c", values.size(), i -> i + "," + values.get(i));
    load(request(input).schema("c " + type).partitionBy("c"));
    assertThat(dataFiles())
        .map(file -> String.valueOf(file.partition().get(0, Object.class)))
        .containsExactlyInAnyOrderElementsOf(values);
  }

  @Test
  void shuffledInputGivesOneFileForEachPartitionInInputOrder() {
    memory = ByteSize.mebibytes(2);
    Random random = new Random(1);
    Path input =
        file(
            "a.csv",
            "id,day,text",
            40_000,
            i ->
                i
                    + ","
                    + LocalDate.ofEpochDay(i % 2 == 0 ? 7 : random.nextInt(200))
                    + ",some text "
                    + i);
    assertThat(load(keyed(input).partitionBy("day(day)")).dataFiles()).isEqualTo(200);
    TableReader reader = new TableReader(table());
    for (FileScanTask file : dataFiles()) {
      assertThat(list(reader.records(file, table().schema())))
          .extracting(row -> (Long) row.get(0))
          .isSorted();
    }
    assertThat(dataFiles()).filteredOn(file -> file.file().splitOffsets().size() > 5).hasSize(1);
  }

  @Test
  void filesAreCutAtTheTargetSize() {
    load(request(file("a.csv", "text", "first")));
    table().updateProperties().set(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, "100000").commit();
    Random random = new Random(1);
    LoadResult result =
        load(
            request(
                file(
                    "b.csv",
                    "text",
                    30_000,
                    i -> new UUID(random.nextLong(), random.nextLong()).toString())));
    assertThat(result.dataFiles())
        .isBetween(result.dataBytes() / 100_000, result.dataBytes() / 70_000 + 1);
    assertThat(dataFiles()).allMatch(file -> file.file().fileSizeInBytes() < 105_000);
    assertThat(rows()).hasSize(30_001);
  }

  @Test
  void namesAndValuesCannotLeaveTheWarehouse() {
    Path warehouse = folder.resolve("odd ?#%;name");
    Path input =
        file(
            "a.csv",
            "../p,\"a \"\"b\"\".c\"",
            "../../x,1",
            "..,2",
            "/etc,3",
            "é".repeat(300) + ",4");
    try (Lake local = Lake.local(warehouse)) {
      TableIdentifier name = TableIdentifier.of("/tmp/x", "a/b c");
      new Loader(local, new Resources(MemoryBudget.of(memory), 1, spill()))
          .load(
              LoadRequest.into(name)
                  .input(input)
                  .key(List.of("a \"b\".c"))
                  .partitionBy("`../p`")
                  .build(),
              Progress.NONE);
      Table table = local.table(name);
      assertThat(list(local.rows(table)))
          .extracting(LakeTest::text)
          .contains("../../x,1", "..,2", "/etc,3")
          .hasSize(4);
      Path data = LocalFileIO.path(table.location()).resolve("data");
      assertThat(data.normalize()).startsWith(warehouse);
      assertThat(list(table.newScan().planFiles()))
          .allMatch(file -> LocalFileIO.path(file.file().location()).normalize().startsWith(data));
    }
    assertThat(warehouse.resolve("catalog.db")).isNotEmptyFile();
  }

  @Test
  void writesTheTypesThatOnlyFormatThreeHas() {
    String point = "0x0101000000000000000000f03f0000000000000040";
    Path input = file("a.csv", "id,shape,place,nothing", "1," + point + "," + point + ",", "2,,,");
    String schema = "shape geometry, place geography, nothing unknown";
    assertThat(refused(ErrorCode.INVALID_ARGUMENT, request(input).schema(schema)))
        .contains("--format-version 3");
    load(request(input).schema(schema).formatVersion(3));
    assertThat(rows()).containsExactly("1," + point + "," + point + ",NULL", "2,NULL,NULL,NULL");
    assertThat(dataFiles().get(0).file().lowerBounds()).containsOnlyKeys(1);
  }

  @Test
  void aWideTableHasShortPages() throws IOException {
    String header =
        IntStream.range(0, 1000).mapToObj(i -> "c" + i).collect(Collectors.joining(","));
    memory = ByteSize.mebibytes(256);
    load(request(file("a.csv", header, 1100, row -> row + ",1".repeat(999))));
    Path stored = LocalFileIO.path(dataFiles().get(0).file().location());
    try (ParquetFileReader file = ParquetFileReader.open(new LocalInputFile(stored))) {
      OffsetIndex pages = file.readOffsetIndex(file.getRowGroups().get(0).getColumns().get(0));
      assertThat(pages.getPageCount()).isEqualTo(2);
      assertThat(pages.getFirstRowIndex(1)).isEqualTo(1048);
    }
  }

  @Test
  void loadsWideTablesAndLongRows() {
    String header =
        IntStream.range(0, 1500).mapToObj(i -> "c" + i).collect(Collectors.joining(","));
    IntFunction<String> line =
        row ->
            IntStream.range(0, 1500)
                .mapToObj(i -> i == 7 ? "x".repeat(row % 4 == 0 ? 1_900_000 : 300) : "" + row * i)
                .collect(Collectors.joining(","));
    load(request(file("a.csv", header, 12, line)));
    assertThat(rows()).isEqualTo(IntStream.range(0, 12).mapToObj(line).sorted().toList());
  }
}
