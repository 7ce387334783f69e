package dev.sluice.internal.parquet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.lake.RandomValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The reader gives back the values that parquet-java and DuckDB were given. */
class ParquetRowsTest {
  private static final int ROWS = 1500;
  private static final Schema SCHEMA = everyTypeTwice();
  private static final List<Record> RECORDS = records();

  @TempDir Path directory;

  private static Schema everyTypeTwice() {
    List<NestedField> columns = new ArrayList<>();
    for (Type type : RandomValues.TYPES) {
      columns.add(NestedField.required(columns.size() + 1, "c" + columns.size(), type));
      columns.add(NestedField.optional(columns.size() + 1, "c" + columns.size(), type));
    }
    return new Schema(columns);
  }

  /**
   * Stretches of repeated values, of distinct ones, of scattered NULLs and of nothing but NULLs.
   */
  private static List<Record> records() {
    Random random = new Random(1);
    List<Record> records = new ArrayList<>();
    for (int i = 0; i < ROWS; i++) {
      Record record = GenericRecord.create(SCHEMA);
      for (int column = 0; column < record.size(); column++) {
        NestedField field = SCHEMA.columns().get(column);
        if (field.isRequired() || random.nextInt(4) >= (i / 170 % 3) * 2) {
          boolean repeats = i % 700 < 400;
          Random source = repeats ? new Random(i % 700 < 100 ? 0 : random.nextInt(9)) : random;
          record.set(column, RandomValues.next(field.type(), source));
        }
      }
      records.add(record);
    }
    return records;
  }

  static Stream<Arguments> layouts() {
    WriterVersion v1 = WriterVersion.PARQUET_1_0;
    WriterVersion v2 = WriterVersion.PARQUET_2_0;
    return Stream.of(
        Arguments.of(v1, CompressionCodecName.UNCOMPRESSED, Encoding.PLAIN),
        Arguments.of(v1, CompressionCodecName.SNAPPY, Encoding.valueOf("PLAIN_DICTIONARY")),
        Arguments.of(v1, CompressionCodecName.GZIP, Encoding.BYTE_STREAM_SPLIT),
        Arguments.of(v1, CompressionCodecName.ZSTD, Encoding.PLAIN),
        Arguments.of(v1, CompressionCodecName.LZ4_RAW, Encoding.PLAIN),
        Arguments.of(v2, CompressionCodecName.UNCOMPRESSED, Encoding.RLE_DICTIONARY),
        Arguments.of(v2, CompressionCodecName.ZSTD, Encoding.RLE_DICTIONARY),
        Arguments.of(v2, CompressionCodecName.SNAPPY, Encoding.DELTA_BINARY_PACKED),
        Arguments.of(v2, CompressionCodecName.GZIP, Encoding.DELTA_BYTE_ARRAY),
        Arguments.of(v2, CompressionCodecName.LZ4_RAW, Encoding.BYTE_STREAM_SPLIT));
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void anyRowsOfAnyLayout(WriterVersion version, CompressionCodecName codec, Encoding encoding)
      throws IOException {
    Path file = write(version, codec, encoding);
    Random random = new Random(2);
    BitSet all = new BitSet();
    all.set(0, ROWS);
    BitSet range = new BitSet();
    range.set(613, 1207);
    BitSet few = new BitSet();
    random.ints(12, 0, ROWS).forEach(few::set);
    few.set(ROWS - 1);

    for (BitSet wanted : List.of(all, range, few, new BitSet())) {
      try (PositionedRows rows = open(file, SCHEMA, wanted).orElseThrow()) {
        for (int position : wanted.stream().toArray()) {
          assertThat(rows.next()).isTrue();
          assertThat(rows.position()).isEqualTo(position);
          assertThat(text(Records.read(SCHEMA.asStruct(), rows.cells())))
              .isEqualTo(text(RECORDS.get(position)));
        }
        assertThat(rows.next()).isFalse();
      }
    }
  }

  @Test
  void aDamagedPageFailsItsChecksum() throws IOException {
    Path file = write(WriterVersion.PARQUET_1_0, CompressionCodecName.UNCOMPRESSED, Encoding.PLAIN);
    byte[] bytes = Files.readAllBytes(file);
    bytes[new String(bytes, ISO_8859_1).indexOf("0123456789abcdef0123456789abcdef", 4) + 20] ^= 1;
    Files.write(file, bytes);

    assertThatThrownBy(() -> readAll(file, SCHEMA)).hasMessageContaining("fails its checksum");
  }

  @Test
  void columnsThatNeedConvertingAreLeftToIceberg() throws IOException, SQLException {
    Path file =
        duckDb(
            "SELECT 1.5::FLOAT a, 1.5::DECIMAL(9,2) b, 4000000000::UINTEGER c, now()::TIMESTAMP_MS"
                + " d",
            "V1");

    for (NestedField column :
        List.of(
            NestedField.optional(1, "a", Types.DoubleType.get()),
            NestedField.optional(2, "b", Types.DecimalType.of(30, 2)),
            NestedField.optional(3, "c", Types.LongType.get()),
            NestedField.optional(4, "d", Types.TimestampType.withoutZone()))) {
      assertThat(open(file, new Schema(column), new BitSet())).as(column.name()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"V1", "V2"})
  void filesOfAnotherImplementation(String version) throws IOException, SQLException {
    Path file =
        duckDb(
            "SELECT i a, 'text ' || i b, nullif(i % 3, 0) c, (i / 4)::DOUBLE d FROM range(5000)"
                + " t(i)",
            version);
    Schema schema =
        new Schema(
            NestedField.optional(4, "d", Types.DoubleType.get()),
            NestedField.optional(9, "absent", Types.LongType.get()),
            NestedField.optional(3, "c", Types.LongType.get()),
            NestedField.optional(2, "b", Types.StringType.get()),
            NestedField.optional(1, "a", Types.LongType.get()));

    assertThat(readAll(file, schema))
        .isEqualTo(
            IntStream.range(0, 5000)
                .mapToObj(
                    i ->
                        List.of(
                            "" + i / 4.0,
                            "NULL",
                            i % 3 == 0 ? "NULL" : "" + i % 3,
                            "text " + i,
                            "" + i))
                .toList());
  }

  /** A batch of such values ends early, and leaves levels that it has read to the next. */
  @ParameterizedTest
  @CsvSource({"V1, 1", "V2, 1", "V1, 37", "V2, 1500"})
  void longValuesAmongNulls(String version, int step) throws IOException, SQLException {
    Path file =
        duckDb(
            "SELECT i a, CASE WHEN i % 7 > 2 THEN i || repeat('x', i % 900) END b, 0 c, 0 d FROM"
                + " range(5000) t(i)",
            version);
    Schema schema =
        new Schema(
            NestedField.optional(1, "a", Types.LongType.get()),
            NestedField.optional(2, "b", Types.StringType.get()));
    try (PositionedRows rows =
        open(file, schema, position -> (position + step - 1) / step * step).orElseThrow()) {
      for (int i = 0; i < 5000; i += step) {
        assertThat(rows.next()).isTrue();
        assertThat(text(Records.read(schema.asStruct(), rows.cells())))
            .containsExactly("" + i, i % 7 > 2 ? i + "x".repeat(i % 900) : "NULL");
      }
      assertThat(rows.next()).isFalse();
    }
  }

  private Path duckDb(String query, String version) throws SQLException {
    Path file = directory.resolve("duck.parquet");
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      statement.execute(
          "COPY (%s) TO '%s' (PARQUET_VERSION %s, ROW_GROUP_SIZE 2048, FIELD_IDS {a: 1, b: 2, c: 3, d: 4})"
              .formatted(query, file, version));
    }
    return file;
  }

  private static Optional<PositionedRows> open(Path file, Schema schema, BitSet wanted)
      throws IOException {
    return open(
        file,
        schema,
        position -> {
          int next = wanted.nextSetBit((int) position);
          return next < 0 ? PositionedRows.END : next;
        });
  }

  private static Optional<PositionedRows> open(
      Path file, Schema schema, PositionedRows.Wanted wanted) throws IOException {
    InputFile input = new LocalFileIO().newInputFile(file.toString());
    return ParquetRows.open(input, schema, (column, cell) -> Cells.addNull(cell), wanted)
        .map(rows -> rows);
  }

  private static List<List<String>> readAll(Path file, Schema schema) throws IOException {
    List<List<String>> all = new ArrayList<>();
    try (PositionedRows rows = open(file, schema, PositionedRows.ALL).orElseThrow()) {
      while (rows.next()) {
        all.add(text(Records.read(schema.asStruct(), rows.cells())));
      }
    }
    return all;
  }

  private static List<String> text(Record record) {
    return IntStream.range(0, record.size())
        .mapToObj(i -> record.get(i) == null ? "NULL" : ValueText.of(record.get(i)))
        .toList();
  }

  private Path write(WriterVersion version, CompressionCodecName codec, Encoding encoding)
      throws IOException {
    Path file = directory.resolve("rows.parquet");
    MessageType type = ParquetSchemaUtil.convert(SCHEMA, "table");
    ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file))
            .withType(type)
            .withWriterVersion(version)
            .withCompressionCodec(codec)
            .withDictionaryEncoding(encoding.usesDictionary())
            .withDictionaryPageSize(600)
            .withByteStreamSplitEncoding(encoding == Encoding.BYTE_STREAM_SPLIT)
            .withRowGroupRowCountLimit(700)
            .withPageRowCountLimit(67)
            .withMinRowCountForPageSizeCheck(1)
            .withStatisticsEnabled(false)
            .build();
    try (writer) {
      InternalRecordWrapper internal = new InternalRecordWrapper(SCHEMA.asStruct());
      for (Record record : RECORDS) {
        Group group = new SimpleGroup(type);
        for (int column = 0; column < record.size(); column++) {
          add(group, column, internal.wrap(record).get(column, Object.class));
        }
        writer.write(group);
      }
    }
    List<BlockMetaData> groups = writer.getFooter().getBlocks();
    assertThat(groups).hasSize(3);
    assertThat(groups.get(0).getColumns())
        .anyMatch(chunk -> chunk.getEncodings().contains(encoding));
    return file;
  }

  private static void add(Group group, int column, Object value) {
    if (value == null) {
      return;
    }
    PrimitiveType type = group.getType().getType(column).asPrimitiveType();
    Object plain = value instanceof BigDecimal decimal ? decimal.unscaledValue() : value;
    switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> group.add(column, (Boolean) plain);
      case INT32 -> group.add(column, ((Number) plain).intValue());
      case INT64 -> group.add(column, ((Number) plain).longValue());
      case FLOAT -> group.add(column, (Float) plain);
      case DOUBLE -> group.add(column, (Double) plain);
      default ->
          group.add(column, Binary.fromConstantByteArray(bytes(plain, type.getTypeLength())));
    }
  }

  private static byte[] bytes(Object value, int length) {
    if (value instanceof BigInteger number) {
      byte[] bytes = new byte[length];
      for (int i = 0; i < length; i++) {
        bytes[i] = number.shiftRight(8 * (length - 1 - i)).byteValue();
      }
      return bytes;
    } else if (value instanceof UUID uuid) {
      return UUIDUtil.convert(uuid);
    }
    return value instanceof String text
        ? text.getBytes(UTF_8)
        : ByteBuffers.toByteArray((ByteBuffer) value);
  }
}
