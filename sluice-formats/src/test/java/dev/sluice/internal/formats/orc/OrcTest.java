package dev.sluice.internal.formats.orc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Random;
import java.util.TimeZone;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.orc.storage.common.type.HiveDecimal;
import org.apache.orc.storage.ql.exec.vector.BytesColumnVector;
import org.apache.orc.storage.ql.exec.vector.ColumnVector;
import org.apache.orc.storage.ql.exec.vector.DecimalColumnVector;
import org.apache.orc.storage.ql.exec.vector.DoubleColumnVector;
import org.apache.orc.storage.ql.exec.vector.ListColumnVector;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.orc.storage.ql.exec.vector.MapColumnVector;
import org.apache.orc.storage.ql.exec.vector.StructColumnVector;
import org.apache.orc.storage.ql.exec.vector.TimestampColumnVector;
import org.apache.orc.storage.ql.exec.vector.UnionColumnVector;
import org.apache.orc.storage.ql.exec.vector.VectorizedRowBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files are written by ORC's own library. */
@SuppressWarnings("JavaUtilDate") // Its vectors take the old classes.
class OrcTest {
  @TempDir Path folder;

  private interface Filler {
    void fill(ColumnVector[] columns, int row, int number);
  }

  private Path write(
      String schema, UnaryOperator<OrcFile.WriterOptions> setUp, int rows, Filler filler)
      throws IOException {
    Path path = folder.resolve("000000_0");
    Configuration configuration = new Configuration(false);
    configuration.set("orc.dictionary.key.threshold", "1");
    TypeDescription type = TypeDescription.fromString("struct<" + schema + ">");
    RawLocalFileSystem disk = new RawLocalFileSystem();
    disk.initialize(path.toUri(), configuration);
    try (Writer out =
        OrcFile.createWriter(
            new org.apache.hadoop.fs.Path(path.toUri()),
            setUp.apply(
                OrcFile.writerOptions(configuration)
                    .setSchema(type)
                    .fileSystem(disk)
                    .overwrite(true)))) {
      VectorizedRowBatch batch = type.createRowBatch();
      for (int number = 0; number < rows; number++) {
        filler.fill(batch.cols, batch.size++, number);
        if (batch.size == batch.getMaxSize() || number == rows - 1) {
          out.addRowBatch(batch);
          batch.reset();
        }
      }
    }
    return path;
  }

  private static void set(ColumnVector column, int row, Object value) {
    if (value == null) {
      column.noNulls = false;
      column.isNull[row] = true;
    } else if (column instanceof BytesColumnVector bytes) {
      byte[] text = value.toString().getBytes(UTF_8);
      bytes.setRef(row, text, 0, text.length);
    } else if (column instanceof DecimalColumnVector decimals) {
      decimals.set(row, HiveDecimal.create(value.toString()));
    } else if (column instanceof TimestampColumnVector times) {
      times.set(row, (Timestamp) value);
    } else if (column instanceof DoubleColumnVector numbers) {
      numbers.vector[row] = ((Number) value).doubleValue();
    } else {
      ((LongColumnVector) column).vector[row] = ((Number) value).longValue();
    }
  }

  private Path oneRow(String schema, UnaryOperator<OrcFile.WriterOptions> setUp, Object... values)
      throws IOException {
    return write(
        schema,
        setUp,
        1,
        (columns, row, number) ->
            IntStream.range(0, values.length).forEach(at -> set(columns[at], row, values[at])));
  }

  private static void assertRefused(Path file, ErrorCode code, String why) {
    assertThatThrownBy(() -> new Reading().of(file))
        .isInstanceOfSatisfying(SluiceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(why);
  }

  @ParameterizedTest
  @EnumSource
  void everyCodecIsReadAcrossStripesAndPieces(CompressionKind codec) throws IOException {
    long[] numbers = new Random(1).longs(30_000).toArray();
    Path file =
        write(
            "n:bigint,s:string",
            options -> options.compress(codec).stripeSize(400_000).bufferSize(20_000),
            numbers.length,
            (columns, row, number) -> {
              set(columns[0], row, numbers[number]);
              set(columns[1], row, number % 3 == 0 ? null : "é" + numbers[number]);
            });
    assertThat(new Reading().of(file).lines())
        .isEqualTo(
            IntStream.range(0, numbers.length)
                .mapToObj(at -> numbers[at] + "|" + (at % 3 == 0 ? "NULL" : "é" + numbers[at]))
                .toList());
  }

  @Test
  void numbersKeepEveryDigit() throws IOException {
    String widest = "-1234567890123456789012345678.0123456789";
    Reading.Table table =
        new Reading()
            .of(
                oneRow(
                    "b:boolean,t:tinyint,f:float,d:decimal(9,3),w:decimal(38,10),z:decimal(30,20)",
                    options -> options,
                    1,
                    -3,
                    0.1f,
                    "-1.5",
                    widest,
                    "0.00000000000000000001"));
    assertThat(table.columns())
        .isEqualTo(
            "b boolean, t int, f float, d decimal(9, 3), w decimal(38, 10), z decimal(30, 20)");
    assertThat(table.lines())
        .containsExactly("true|-3|0.1|-1.500|" + widest + "|0.00000000000000000001");
  }

  @Test
  void nestedValuesAndUnionsAreRead() throws IOException {
    Path file =
        write(
            "m:map<string,array<int>>,u:uniontype<int,struct<s:string>>",
            options -> options,
            2,
            (columns, row, number) -> {
              MapColumnVector map = (MapColumnVector) columns[0];
              map.lengths[row] = row;
              ListColumnVector list = (ListColumnVector) map.values;
              list.lengths[0] = 2;
              set(map.keys, 0, "k");
              set(list.child, 0, 5);
              set(list.child, 1, null);
              UnionColumnVector union = (UnionColumnVector) columns[1];
              union.tags[row] = row;
              set(union.fields[0], row, 7);
              set(((StructColumnVector) union.fields[1]).fields[0], row, "x");
            });
    assertThat(new Reading().of(file).lines())
        .containsExactly(
            "{}|{\"member0\":7,\"member1\":null}",
            "{\"k\":[5,null]}|{\"member0\":null,\"member1\":{\"s\":\"x\"}}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2024-07-01 09:30:00.123456", "1960-01-01 09:30:00.5"})
  void aTimestampShowsTheWritersClockAndAnInstantStaysOne(String written) throws IOException {
    TimeZone usual = TimeZone.getDefault();
    LocalDateTime clock = LocalDateTime.parse(written.replace(' ', 'T'));
    Path file;
    try {
      TimeZone.setDefault(TimeZone.getTimeZone("America/Los_Angeles"));
      file =
          oneRow(
              "l:timestamp,i:timestamp with local time zone",
              options -> options,
              Timestamp.valueOf(clock),
              Timestamp.from(clock.toInstant(ZoneOffset.UTC)));
    } finally {
      TimeZone.setDefault(usual);
    }
    Reading.Table table = new Reading().of(file);
    assertThat(table.columns()).isEqualTo("l timestamp, i timestamptz");
    assertThat(table.lines()).containsExactly("%s|%<sZ".formatted(written.replace(' ', 'T')));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oldDaysAreTheSameInEitherCalendar(boolean proleptic) throws IOException {
    // The vectors count as the Julian calendar does, and the writer converts them.
    long julianDay = -719_164;
    Path file =
        write(
            "d:date,t:timestamp",
            options -> options.setProlepticGregorian(proleptic).useUTCTimestamp(true),
            1,
            (columns, row, number) -> {
              ((TimestampColumnVector) columns[1]).setIsUTC(true);
              set(columns[0], row, julianDay);
              set(columns[1], row, new Timestamp(Duration.ofDays(julianDay).toMillis()));
            });
    assertThat(new Reading().of(file).lines()).containsExactly("0001-01-01|0001-01-01T00:00:00");
  }

  @Test
  void aNanosecondIsNotDropped() throws IOException {
    assertRefused(
        oneRow(
            "t:timestamp", options -> options, Timestamp.valueOf("2024-01-01 00:00:00.000000001")),
        ErrorCode.BAD_ROW,
        "formatVersion(3)");
  }

  @Test
  void aFileOfAnAcidTableIsRefused() throws IOException {
    assertRefused(
        write(
            "operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,"
                + "currentTransaction:bigint,row:struct<id:int>",
            options -> options,
            1,
            (columns, row, number) -> {}),
        ErrorCode.BAD_INPUT,
        "Hive ACID");
  }

  @Test
  void aFileThatWasCutShortIsRefused() throws IOException {
    Path file = oneRow("n:int", options -> options, 1);
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length - 5));
    assertRefused(file, ErrorCode.BAD_INPUT, "cut short");
  }

  @Test
  void aDictionaryThatCannotFitIsRefused() throws IOException {
    Path file =
        write(
            "s:string",
            options -> options.compress(CompressionKind.LZ4),
            24,
            (columns, row, number) -> set(columns[0], row, number + "x".repeat(1_000_000)));
    assertRefused(file, ErrorCode.LIMIT_EXCEEDED, "smaller stripes");
  }
}
