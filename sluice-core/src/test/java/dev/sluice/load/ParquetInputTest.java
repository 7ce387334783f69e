package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.internal.columns.CommonTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.PrimitiveType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Parquet that DuckDB and parquet-java wrote. */
class ParquetInputTest extends LakeTest {
  private Path parquet(String name, String query, String... options) {
    Path path = file(name, new byte[0]);
    duckDb(
        "COPY (%s) TO '%s' (%s)"
            .formatted(
                query,
                path,
                String.join(
                    ", ",
                    Stream.concat(Stream.of("FORMAT parquet"), Stream.of(options)).toList())));
    return path;
  }

  private Path written(String fields, Map<String, String> properties, Consumer<Group> row)
      throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message m {" + fields + "}");
    Path path = folder.resolve(UUID.randomUUID() + ".parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(path))
            .withType(schema)
            .withExtraMetaData(properties)
            .build()) {
      Group group = new SimpleGroup(schema);
      row.accept(group);
      writer.write(group);
    }
    return path;
  }

  private String columns() {
    return table().schema().columns().stream()
        .map(column -> column.name() + " " + CommonTypes.describe(column.type()))
        .collect(Collectors.joining(", "));
  }

  @Test
  void typesAreThoseThatHoldTheFilesValues() {
    load(
        request(
            parquet(
                "a.bin",
"""
SELECT 255::UTINYINT a, 4294967295::UINTEGER b, 18446744073709551615::UBIGINT c,
  -1.5::DECIMAL(30,4) d, TIME '01:02:03.000004' e, TIMESTAMP_MS '1969-12-31 23:59:59.999' f,
  TIMESTAMP_NS '2020-01-01 00:00:00.000001' g, TIMESTAMPTZ '2020-01-01 00:00:00+02' h,
  '00000000-0000-0000-0000-0000000000ff'::UUID i, DATE '1000-01-01' j, 'x'::ENUM('x') k
""")));
    assertThat(columns())
        .isEqualTo(
            "a int, b long, c decimal(20, 0), d decimal(30, 4), e time, f timestamp, g timestamp, h"
                + " timestamptz, i uuid, j date, k string");
    assertThat(rows())
        .containsExactly(
            "255,4294967295,18446744073709551615,-1.5000,01:02:03.000004,1969-12-31T23:59:59.999,2020-01-01T00:00:00.000001,2019-12-31T22:00:00Z,00000000-0000-0000-0000-0000000000ff,1000-01-01,x");
  }

  @Test
  void nanosecondsAreNeverCut() {
    Path input = parquet("a.parquet", "SELECT TIMESTAMP_NS '2020-01-01 00:00:00.000000001' t");
    assertThat(refused(ErrorCode.BAD_ROW, request(input)))
        .startsWith("a.parquet, row 1, column \"t\": \"2020-01-01T00:00:00.000000001\" is finer")
        .contains("--format-version 3");
    load(request(input).formatVersion(3));
    assertThat(rows()).containsExactly("2020-01-01T00:00:00.000000001");
  }

  @Test
  void valuesGoIntoOtherTypesExactlyOrAreSetAside() {
    Path input =
        parquet(
            "a.parquet",
"""
SELECT * FROM (VALUES (1, 1.50, 0.5::DOUBLE, '7', 'ok'::BLOB), (3000000000, 1.50, 0.5, '7', 'ok'),
  (3, 1.55, 0.5, '7', 'ok'), (4, 1.50, 0.1, '7', 'ok'), (5, 1.50, 0.5, 'x', 'ok'),
  (6, 1.50, 0.5, '7', '\\xFF'::BLOB), (NULL, 1.50, 0.5, '7', 'ok')) t(id, d, f, n, s)
""");
    LoadResult result =
        load(keyed(input).schema("id int, d decimal(5,1), f float, n long, s string").maxErrors(9));
    assertThat(rows()).containsExactly("1,1.5,0.5,7,ok");
    assertThat(result.rowsRejected()).isEqualTo(6);
    assertThat(conflicts())
        .extracting(bad -> bad.row().line() + " " + bad.column() + " " + bad.value())
        .containsExactly(
            "2 id 3000000000", "3 d 1.55", "4 f 0.1", "5 n x", "6 s 0xff", "7 id null");
    assertThat(conflicts().get(1).text()).isEqualTo("id=3, d=1.55, f=0.5, n=7, s=0x6f6b");
  }

  @Test
  void filesAreMatchedByNameAndDuplicatesResolvedAcrossFormats() {
    load(
        keyed(
            parquet(
                "a.parquet",
                "SELECT 1::INT id, {'x': 1} s, 'old' v UNION ALL SELECT 2, {'x': 2}, 'kept'"),
            parquet("b.parquet", "SELECT {'y': 'b', 'X': 3} S, 3::BIGINT ID"),
            file("c.csv", "v,id", "new,1")));
    assertThat(columns()).isEqualTo("id long, s struct<x: int, y: string>, v string");
    assertThat(rows())
        .containsExactly("1,NULL,new", "2,Record(2, null),kept", "3,Record(3, b),NULL");
    assertThat(
            refused(
                ErrorCode.TABLE_MISMATCH, request(parquet("d.parquet", "SELECT 1 id, {'z': 1} s"))))
        .contains("\"s.z\" is not in the table");
    assertThat(
            refused(ErrorCode.TABLE_MISMATCH, request(parquet("e.parquet", "SELECT 1 id, [1] s"))))
        .contains("is list<int> in the file");
  }

  @Test
  void partitionFoldersAreColumns() {
    duckDb(
        "COPY (SELECT * FROM (VALUES (1, DATE '2025-03-04', 'a/é b'), (2, DATE '2025-03-05', NULL)) t(id, d, city)) TO '%s' (FORMAT parquet, PARTITION_BY (d, city))"
            .formatted(folder.resolve("in")));
    load(request(folder.resolve("in")));
    assertThat(columns()).isEqualTo("id int, d date, city string");
    assertThat(rows()).containsExactly("1,2025-03-04,a/é b", "2,2025-03-05,NULL");

    Path other = parquet("run=7/a.parquet", "SELECT 3 id");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(other)))
        .contains("--partition-folders off");
    assertThat(
            load(request(other).parquet(ParquetOptions.DEFAULTS.withPartitionFolders(false)))
                .rowsStored())
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"V1", "V2"})
  void aRowGroupFarLargerThanTheBudgetIsReadAndResumed(String version) {
    String columns =
        IntStream.range(0, 40)
            .mapToObj(i -> "md5((i * %d)::VARCHAR) c%d".formatted(i + 1, i))
            .collect(Collectors.joining(", "));
    Path input =
        parquet(
            "a.parquet",
            "SELECT i id, range(i % 4) l, " + columns + " FROM range(12000) t(i)",
            "PARQUET_VERSION " + version,
            "COMPRESSION zstd");
    memory = ByteSize.mebibytes(8);
    killAt("write", keyed(input));
    assertThat(load(keyed(input)).stagesReused()).contains("parse");
    String digest = "SELECT count(*), sum(hash(t)) FROM read_parquet(%s) t";
    assertThat(duckDb(digest.formatted(dataFileList())))
        .isEqualTo(duckDb(digest.formatted("'" + input + "'")));
    assertThat(filesUnder("spill")).isEmpty();

    memory = ByteSize.mebibytes(1);
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, keyed(input).force(true)))
        .contains("too much for the memory. Raise --memory");
  }

  @Test
  void sparksLegacyCalendarIsConvertedOrRefused() throws IOException {
    // 1 January 1000 in the Julian calendar is 6 January in Iceberg's.
    int day = (int) LocalDate.of(1000, 1, 6).toEpochDay();
    String fields = "optional int32 d (DATE); optional int96 t;";
    Consumer<Group> old =
        row -> row.append("d", day).append("t", new NanoTime(day + 2_440_588, 3_600_000_001_000L));
    Path zoneless = written(fields, Map.of("org.apache.spark.version", "2.4.8"), old);
    assertThat(refused(ErrorCode.BAD_ROW, request(zoneless))).contains("--time-zone");
    Path unmarked = written(fields, Map.of(), old);
    assertThat(refused(ErrorCode.BAD_ROW, request(unmarked))).contains("--parquet-calendar");

    load(request(zoneless).timeZone(ZoneOffset.UTC));
    load(
        request(
            written(
                fields,
                Map.of(
                    "org.apache.spark.version",
                    "3.5.0",
                    "org.apache.spark.legacyDateTime",
                    "",
                    "org.apache.spark.legacyINT96",
                    "",
                    "org.apache.spark.timeZone",
                    "UTC"),
                old)));
    load(request(written(fields, Map.of("org.apache.spark.version", "3.5.0"), old)));
    load(
        request(unmarked)
            .parquet(ParquetOptions.DEFAULTS.withCalendar(ParquetOptions.Calendar.PROLEPTIC)));
    assertThat(rows())
        .containsExactly(
            "1000-01-01,1000-01-01T01:00:00.000001Z",
            "1000-01-01,1000-01-01T01:00:00.000001Z",
            "1000-01-06,1000-01-06T01:00:00.000001Z",
            "1000-01-06,1000-01-06T01:00:00.000001Z");

    Path leap =
        written(
            fields, Map.of("org.apache.spark.version", "2.4.8"), row -> row.append("d", day + 59));
    assertThat(refused(ErrorCode.BAD_ROW, request(leap))).contains("29 February 1000");
  }

  @Test
  void aMapWithOneKeyTwiceIsABadRow() throws IOException {
    Path input =
        written(
            "optional group m (MAP) { repeated group key_value { required int32 key; optional int32"
                + " value; } }",
            Map.of(),
            row -> {
              Group map = row.addGroup("m");
              map.addGroup(0).append("key", 1).append("value", 1);
              map.addGroup(0).append("key", 1).append("value", 2);
            });
    assertThat(refused(ErrorCode.BAD_ROW, request(input))).contains("is a key twice");
  }

  @Test
  void whatCannotBeReadIsNamed() throws IOException {
    Path good =
        parquet(
            "good.parquet",
            "SELECT i, [[i]] l, range(i) r FROM range(300) t(i)",
            "COMPRESSION zstd");
    byte[] bytes = Files.readAllBytes(good);
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(file("cut.parquet", Arrays.copyOf(bytes, bytes.length - 9)))))
        .startsWith("cut.parquet cannot be read as Parquet")
        .contains("cut short");
    Arrays.fill(bytes, 20, 60, (byte) 0x55);
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("torn.parquet", bytes))))
        .startsWith("torn.parquet cannot be read as Parquet");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(good).maxColumns(2)))
        .contains("--max-columns");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(good).maxDepth(1)))
        .contains("--max-depth");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(good).maxRowSize(new ByteSize(200))))
        .contains("good.parquet, row ", "--max-row-size");
  }

  @Test
  void brotliIsRead() throws IOException {
    load(
        request(
            parquet("a.parquet", "SELECT i, 'row ' || i s FROM range(2) t(i)", "CODEC brotli")));
    assertThat(rows()).containsExactly("0,row 0", "1,row 1");
  }

  @Test
  void partsWhoseTypesDriftGetTypesThatHoldThemAll() throws IOException {
    Files.createDirectories(folder.resolve("in"));
    parquet("in/1.parquet", "SELECT 9007199254740992 x, NULL::DOUBLE s, NULL::INT l");
    parquet("in/2.parquet", "SELECT 0.5::FLOAT x, 'a' s, [1] l");
    parquet("in/3.parquet", "SELECT NULL::VARCHAR x, NULL::INT s, NULL::INT l");
    load(request(folder.resolve("in")));
    assertThat(rows())
        .containsExactlyInAnyOrder("9.007199254740992E15,NULL,NULL", "0.5,a,[1]", "NULL,NULL,NULL");
  }

  @ParameterizedTest
  @ValueSource(longs = {9007199254740993L, 4611686018427388000L, Long.MAX_VALUE})
  void aWholeNumberIsNotRoundedToSuitAnotherPart(long whole) {
    Path first = parquet("1.parquet", "SELECT " + whole + " x");
    Path second = parquet("2.parquet", "SELECT 0.5::DOUBLE x");
    assertThat(refused(ErrorCode.BAD_ROW, request(first).input(second)))
        .contains("1.parquet, row 1", whole + "", "would be rounded");
  }

  @Test
  void aColumnWithNoNameIsRefused() throws IOException {
    MessageType schema =
        new MessageType(
            "m",
            new PrimitiveType(
                org.apache.parquet.schema.Type.Repetition.REQUIRED,
                PrimitiveType.PrimitiveTypeName.INT32,
                ""));
    Path path = folder.resolve("nameless.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(path)).withType(schema).build()) {
      Group row = new SimpleGroup(schema);
      row.add(0, 1);
      writer.write(row);
    }
    assertThat(refused(ErrorCode.BAD_INPUT, request(path))).contains("an empty name");
  }

  @Test
  void foldersThatWouldBeOneNumberStayText() throws IOException {
    for (String version : List.of("1.1", "1.10")) {
      Files.createDirectories(folder.resolve("in/v=" + version));
      parquet("in/v=" + version + "/a.parquet", "SELECT " + version.length() + " i");
    }
    load(request(folder.resolve("in")));
    assertThat(rows()).containsExactly("3,1.1", "4,1.10");
  }
}
