package dev.sluice.internal.formats.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files are written by Avro's own library. */
class AvroTest {
  private static final String ID_AND_NAME =
      "{'name':'id','type':'long'},{'name':'name','type':'string'}";

  @TempDir Path folder;

  private static Schema record(String fields) {
    return new Schema.Parser()
        .parse("{'type':'record','name':'row','fields':[%s]}".formatted(fields).replace('\'', '"'));
  }

  /** The rows are in Avro's JSON encoding, with single quotes. */
  private Path write(Schema schema, UnaryOperator<DataFileWriter<Object>> setUp, List<String> rows)
      throws IOException {
    Path path = folder.resolve("part-0");
    try (DataFileWriter<Object> out =
        setUp
            .apply(new DataFileWriter<>(new GenericDatumWriter<>(schema)))
            .create(schema, path.toFile())) {
      for (String row : rows) {
        out.append(
            new GenericDatumReader<>(schema)
                .read(null, DecoderFactory.get().jsonDecoder(schema, row.replace('\'', '"'))));
      }
    }
    return path;
  }

  private Path column(String type, String... values) throws IOException {
    return write(
        record("{'name':'v','type':" + type + "}"),
        out -> out,
        Stream.of(values).map(value -> "{'v':" + value + "}").toList());
  }

  private Path blocks(String codec) throws IOException {
    return write(
        record(ID_AND_NAME),
        out -> out.setCodec(CodecFactory.fromString(codec)).setSyncInterval(1000),
        IntStream.range(0, 300).mapToObj(id -> "{'id':%d,'name':'né %<d'}".formatted(id)).toList());
  }

  private static void assertRefused(Path file, ErrorCode code, String why) {
    assertThatThrownBy(() -> new Reading().of(file))
        .isInstanceOfSatisfying(SluiceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(why);
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"})
  void everyCodecIsRead(String codec) throws IOException {
    Reading.Table table = new Reading().of(blocks(codec));
    assertThat(table.columns()).isEqualTo("id long, name string");
    assertThat(table.lines())
        .isEqualTo(IntStream.range(0, 300).mapToObj(id -> id + "|né " + id).toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'boolean' | true | boolean | true
          'float' | 0.1 | float | 0.1
          'bytes' | 'ab' | binary | 0x6162
          {'type':'enum','name':'e','symbols':['A','B']} | 'B' | string | B
          {'type':'int','logicalType':'date'} | -141500 | date | 1582-08-03
          {'type':'int','logicalType':'time-millis'} | 61001 | time | 00:01:01.001
          {'type':'long','logicalType':'timestamp-millis'} | -1 | timestamptz | 1969-12-31T23:59:59.999Z
          {'type':'long','logicalType':'local-timestamp-micros'} | 1 | timestamp | 1970-01-01T00:00:00.000001
          {'type':'long','logicalType':'timestamp-micros','adjust-to-utc':false} | 0 | timestamp | 1970-01-01T00:00:00
          {'type':'long','logicalType':'timestamp-nanos'} | 2000 | timestamptz | 1970-01-01T00:00:00.000002Z
          {'type':'bytes','logicalType':'decimal','precision':5,'scale':2} | 'ÿ' | decimal(5, 2) | -0.01
          {'type':'fixed','name':'f','size':2,'logicalType':'decimal','precision':4} | '!!' | decimal(4, 0) | 8481
          {'type':'string','logicalType':'uuid'} | '0f8fad5b-d9cb-469f-a165-70867728950e' | uuid | 0f8fad5b-d9cb-469f-a165-70867728950e
          {'type':'long','logicalType':'furlongs'} | 7 | long | 7
          ['long','null'] | null | long | NULL
          ['null','long','string'] | {'string':'1'} | struct<member0: long, member1: string> | {"member0":null,"member1":"1"}
          {'type':'map','values':{'type':'array','items':['null','int']}} | {'a':[{'int':1},null],'b':[]} | map<string, list<int>> | {"a":[1,null],"b":[]}
          {'type':'array','items':'null'} | [null] | list<string> | [null]
          """)
  void aValueKeepsItsMeaning(String type, String written, String stored, String value)
      throws IOException {
    Reading.Table table = new Reading().of(column(type, written));
    assertThat(table.columns()).isEqualTo("v " + stored);
    assertThat(table.lines()).containsExactly(value);
  }

  @Test
  void daysOfOldSparkAreMovedToTheCalendarOfIceberg() throws IOException {
    Path file =
        write(
            record("{'name':'d','type':{'type':'int','logicalType':'date'}}"),
            out -> out.setMeta("org.apache.spark.version", "2.4.8"),
            List.of("{'d':-719164}"));
    assertThat(new Reading().of(file).lines()).containsExactly("0001-01-01");
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "deflate", "snappy", "zstandard"})
  void aFileThatWasCutInsideABlockIsRefused(String codec) throws IOException {
    Path file = blocks(codec);
    byte[] whole = Files.readAllBytes(file);
    for (int lost : List.of(1, 16, 17, 40, whole.length - 30)) {
      Files.write(file, Arrays.copyOf(whole, whole.length - lost));
      assertRefused(file, ErrorCode.BAD_INPUT, "cannot be read as Avro");
    }
  }

  @Test
  void aRecordThatContainsItselfIsRefused() throws IOException {
    assertRefused(column("['null','row']", "null"), ErrorCode.BAD_INPUT, "row contains itself");
  }

  @Test
  void whatCannotFitIsRefused() throws IOException {
    assertRefused(
        column("'string'", "'" + "x".repeat(2 << 20) + "'"),
        ErrorCode.LIMIT_EXCEEDED,
        "maxRowSize()");
    assertRefused(largeBlock(CodecFactory.snappyCodec()), ErrorCode.LIMIT_EXCEEDED, "Snappy block");
  }

  @Test
  void aDeflatedBlockMayBeLargerThanTheMemory() throws IOException {
    assertThat(new Reading().of(largeBlock(CodecFactory.deflateCodec(1))).rows()).hasSize(24);
  }

  private Path largeBlock(CodecFactory codec) throws IOException {
    return write(
        Schema.create(Schema.Type.STRING),
        out -> out.setCodec(codec).setSyncInterval(24 << 20),
        Collections.nCopies(24, "'" + "x".repeat(1_000_000) + "'"));
  }
}
