package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.cells.ValueText;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Public Parquet files give the values that other readers find in them. */
class ParquetCorpusTest extends LakeTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alltypes_plain",
        "alltypes_plain.snappy",
        "binary",
        "byte_array_decimal",
        "byte_stream_split.zstd",
        "concatenated_gzip_members",
        "datapage_v2.snappy",
        "datapage_v2_empty_datapage.snappy",
        "delta_length_byte_array",
        "fixed_length_byte_array",
        "fixed_length_decimal",
        "hadoop_lz4_compressed",
        "int32_decimal",
        "int32_with_null_pages",
        "int96_from_spark",
        "list_columns",
        "lz4_raw_compressed",
        "nested_lists.snappy",
        "nested_maps.snappy",
        "null_list",
        "nullable.impala",
        "nulls.snappy",
        "old_list_structure",
        "repeated_no_annotation",
        "rle-dict-snappy-checksum",
        "rle_boolean_encoding",
        "single_nan",
        "sort_columns"
      })
  void apachesFilesGiveWhatPyArrowReads(String name) throws IOException {
    Path corpus = corpus("parquet-testing");
    load(request(corpus.resolve(name + ".parquet")));
    assertRowsAre(corpus.resolve(name + ".expected.jsonl"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"delta_binary_packed", "delta_encoding_optional_column"})
  void deltasGiveUpstreamsAnswers(String name) throws IOException {
    Path corpus = corpus("parquet-testing");
    load(request(corpus.resolve(name + ".parquet")));
    try (de.siegmar.fastcsv.reader.CsvReader<de.siegmar.fastcsv.reader.CsvRecord> csv =
        de.siegmar.fastcsv.reader.CsvReader.builder()
            .ofCsvRecord(corpus.resolve(name + "_expect.csv"))) {
      assertThat(rows())
          .isEqualTo(
              csv.stream()
                  .skip(1)
                  .map(
                      row ->
                          row.getFields().stream()
                              .map(field -> field.isEmpty() ? "NULL" : field)
                              .collect(Collectors.joining(",")))
                  .sorted()
                  .toList());
    }
  }

  @ParameterizedTest
  @CsvSource({"customer,20", "district,10", "history,100", "item,100", "orders,100", "warehouse,1"})
  void aurorasExportsGiveWhatPyArrowReads(String name, long rows) throws IOException {
    Path corpus = corpus("lightning-dumps/aurora");
    Path files;
    try (Stream<Path> all = Files.walk(corpus)) {
      files = all.filter(path -> path.endsWith("test." + name)).findFirst().orElseThrow();
    }
    assertThat(load(request(files)).rowsStored()).isEqualTo(rows);
    assertRowsAre(corpus.resolve("test." + name + ".expected.jsonl"));
  }

  private void assertRowsAre(Path expected) throws IOException {
    List<JsonNode> wanted = new ArrayList<>();
    List<JsonNode> found = new ArrayList<>();
    for (String line : Files.readAllLines(expected)) {
      wanted.add(JSON.readTree(line));
    }
    for (Record row : list(IcebergGenerics.read(table()).build())) {
      found.add(JSON.readTree(JSON.writeValueAsString(asInAnswers(row))));
    }
    assertThat(found).isNotEmpty().isEqualTo(wanted);
  }

  private static Object asInAnswers(Object value) {
    if (value instanceof Record struct) {
      Map<String, Object> fields = new LinkedHashMap<>();
      struct
          .struct()
          .fields()
          .forEach(field -> fields.put(field.name(), asInAnswers(struct.getField(field.name()))));
      return fields;
    } else if (value instanceof List<?> list) {
      return list.stream().map(ParquetCorpusTest::asInAnswers).toList();
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> asInAnswers(Arrays.asList(entry.getKey(), entry.getValue())))
          .toList();
    } else if (value instanceof ByteBuffer || value instanceof byte[]) {
      return Map.of("hex", ValueText.of(value).substring(2));
    } else if (value instanceof OffsetDateTime time) {
      return time.toEpochSecond() * 1_000_000 + time.getNano() / 1000;
    } else if (value instanceof LocalDateTime time) {
      return asInAnswers(time.atOffset(ZoneOffset.UTC));
    } else if (value instanceof Float number) {
      return number.doubleValue();
    }
    // The only decimals without a scale are unsigned 64-bit integers.
    return value instanceof BigDecimal decimal && decimal.scale() > 0
        ? decimal.toPlainString()
        : value;
  }
}
