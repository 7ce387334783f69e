package dev.sluice.load;

import static dev.sluice.testkit.Zips.gzip;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputTest extends LakeTest {
  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  @Test
  void readsEveryKindOfFile() throws IOException {
    load(
        keyed(
                file("a.csv.gz", join(gzip("id,v\n1,gzip\n"), gzip("2,second member\n"))),
                file(
                    "b.zst",
                    join(
                        Zstd.compress("id,v\n3,zstd\n".getBytes(UTF_8)),
                        Zstd.compress("4,second frame".getBytes(UTF_8)))),
                file("c.tsv", "id\tv", "5\ta,b"),
                file("d.csv", "\uFEFF\"id\";v\r", "\r", "6;semicolon\r"),
                file("e.csv", "id,v"),
                file("f.csv", new byte[0]))
            .input(new ByteArrayInputStream(gzip("v\tid\npiped\t7\n"))));
    assertThat(rows())
        .containsExactly(
            "1,gzip",
            "2,second member",
            "3,zstd",
            "4,second frame",
            "5,a,b",
            "6,semicolon",
            "7,piped");
    assertThat(filesUnder("spill")).isEmpty();
  }

  @Test
  void anEmptyStringIsKeptUnlessEveryFieldIsQuoted() {
    load(request(file("a.csv", "a,b,c", "1,\"\",3", "\"2\",\"5\",\"\"")));
    assertThat(types()).isEqualTo("long string long");
    assertThat(rows()).containsExactly("1,,3", "2,5,NULL");
    Path next = file("b.csv", "a,c", "3,\"\"");
    assertThat(refused(ErrorCode.BAD_ROW, request(next))).contains("is an empty string");
    assertThat(load(request(next).schema("c long")).rowsStored()).isEqualTo(1);
  }

  @Test
  void spacesAloneAndTrailingDelimitersAreNoData() {
    load(request(file("a.csv", "id,v,", "1,a,", "   ", "2,,", "3,c")));
    assertThat(rows()).containsExactly("1,a", "2,NULL", "3,c");
  }

  @Test
  void aFileWithNoHeaderIsRefused() {
    Path input = file("a.csv", "Ann,2024,2025", "Bo,3,4");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input)))
        .contains("the first row looks like data");
    assertThat(load(request(input).schema("2024 int, 2025 int")).rowsStored()).isEqualTo(1);
  }

  @Test
  void aBlankLineIsARowWhenThereIsOneColumn() {
    load(request(file("a.csv", "v", "a", "", "\"\"", "b")));
    assertThat(rows()).containsExactly("", "NULL", "a", "b");
  }

  @Test
  void everyTruncationOfACompressedFileIsRefused() throws IOException {
    byte[] first = gzip("id\n1\n");
    for (byte[] whole :
        List.of(join(first, gzip("2\n")), Zstd.compress("id\n1\n2\n".getBytes(UTF_8)))) {
      boolean zstd = whole[0] != first[0];
      for (int length = 0; length < whole.length; length++) {
        if (zstd || length != first.length) {
          String name = zstd ? "a.csv.zst" : "a.csv.gz";
          assertThat(
                  refused(ErrorCode.BAD_INPUT, request(file(name, Arrays.copyOf(whole, length)))))
              .startsWith(name + " is a truncated or damaged");
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void aLateValueWidensANewTableWhateverTheThreads(int threadCount) {
    threads = threadCount;
    Path input =
        file(
            "a.csv",
            "id,code,price,sparse,day,never",
            30_000,
            i ->
                i == 29_000
                    ? "29000,007,0.125,42,2024-01-01 10:00:00,"
                    : i + "," + i + "," + i + ",,2024-01-01,");
    load(keyed(input).partitionBy("month(day)"));
    assertThat(types()).isEqualTo("long string decimal(18, 3) long timestamp string");
    assertThat(rows())
        .hasSize(30_000)
        .contains(
            "29000,007,0.125,42,2024-01-01T10:00:00,NULL",
            "7,7,7.000,NULL,2024-01-01T00:00:00,NULL");
    assertThat(stages).startsWith("parse", "survey", "parse", "duplicates");
  }

  @Test
  void textInAColumnPartitionedByTimeIsABadRow() {
    Path input = file("a.csv", "id,day", 40_000, i -> i + (i == 39_000 ? ",soon" : ",2024-01-01"));
    assertThat(refused(ErrorCode.BAD_ROW, request(input).partitionBy("day(day)")))
        .startsWith("a.csv, line 39002, column \"day\": \"soon\" does not fit date");
  }

  @Test
  void anExistingTableRefusesWhatItsInferredTypesWouldChange() {
    load(request(file("a.csv", "code,price", "1,1.50")));
    assertThat(refused(ErrorCode.BAD_ROW, request(file("b.csv", "code,price", "2,1.999"))))
        .startsWith("b.csv, line 2, column \"price\": \"1.999\" does not fit decimal(18, 2)");
    Path zeros = file("c.csv", "code,price", "007,1");
    assertThat(refused(ErrorCode.BAD_ROW, request(zeros)))
        .contains("\"007\" would lose its spelling", "--schema");
    load(request(zeros).schema("code long"));
    assertThat(rows()).containsExactly("1,1.50", "7,1.00");
  }

  @Test
  void theFirstBadRowInInputOrderIsTheOneReported() {
    memory = ByteSize.mebibytes(1);
    Path first = file("a.csv", "id,n", 30_000, i -> i + (i >= 25_000 ? ",x" + i : ",1"));
    assertThat(
            refused(ErrorCode.BAD_ROW, keyed(first, file("b.csv", "id,n", "1,y")).schema("n int")))
        .startsWith("a.csv, line 25002, column \"n\": \"x25000\" does not fit int")
        .contains("--max-errors");
  }

  @Test
  void badRowsAreSetAsideAndDisplaceNobody() {
    byte[] latin = "6,1,café\n".getBytes(ISO_8859_1);
    Path input =
        file(
            "a.csv",
            join(
                "id,n,v\n1,1,good\n1,x,bad\n,1,no key\n3,1\n4,1,a,b\n5,1,\"a\"b\n".getBytes(UTF_8),
                latin));
    assertThat(
            refused(ErrorCode.BAD_ROW, keyed(input).encoding(UTF_8).schema("n int").maxErrors(5)))
        .contains("more bad rows than the 5", "a.csv, line 3");
    LoadResult result =
        load(keyed(input).encoding(UTF_8).schema("n int").maxErrors(6).maxErrorRecords(0));
    assertThat(List.of(result.rowsRead(), result.rowsStored(), result.rowsRejected()))
        .containsExactly(7L, 1L, 6L);
    assertThat(rows()).containsExactly("1,1,good");
    assertThat(conflicts())
        .extracting(
            row ->
                row.row().line()
                    + "|"
                    + row.column()
                    + "|"
                    + row.value()
                    + "|"
                    + row.reason().split("[.,]")[0]
                    + "|"
                    + row.text())
        .containsExactly(
            "3|n|x|does not fit int|1,x,bad",
            "4|id||is NULL|,1,no key",
            "5|null|null|the row has 2 fields|3,1",
            "6|null|null|the row has 4 fields|4,1,a,b",
            "7|v|\"a\"b|has text after its closing quote|5,1,\"a\"b",
            "8|v|caf\uFFFD|is not valid UTF-8|6,1,caf\uFFFD");
  }

  @ParameterizedTest
  @ValueSource(strings = {"4,\"closes\"", "4,closes\",surplus"})
  void rowsThatAStrayQuoteJoinsAreNotSetAsideAsOne(String closing) {
    Path input = file("a.csv", "id,v", "1,a", "2,\"open", "3,c", closing, "5,e");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input).maxErrors(9)))
        .startsWith("a.csv, lines 3 to 5: ");
  }

  @Test
  void aWellFormedRowOfSeveralLinesCanBeSetAside() {
    Path input = file("a.csv", "id,v", "x,\"a", "b\"", "2,c");
    assertThat(load(request(input).schema("id int").maxErrors(1)).rowsRejected()).isEqualTo(1);
  }

  @Test
  void aLaterFileWithNoHeaderIsRefusedAndDifferingHeadersAreNoted() {
    Path first = file("a.csv", "id,v", "1,a");
    assertThat(refused(ErrorCode.BAD_INPUT, request(first, file("b.csv", "2,b", "3,c"))))
        .startsWith(
            "b.csv, line 1: the first row (2, b) shares no column with the header of a.csv");
    load(request(first, file("b.csv", "V,ID", "b,2"), file("c.csv", "id,w", "3,c")));
    assertThat(notes).singleElement().asString().contains("c.csv has other columns", "id, v, w");
  }

  @Test
  void namesThatIcebergCannotKeepAreRefused() {
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("a.csv", "id,_pos", "1,2"))))
        .startsWith("a.csv, line 1: the header has the column \"_pos\"");
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("a.csv", "a b,a_x20b", "1,2"))))
        .contains("\"a b\" and \"a_x20b\"", "Rename one");
    load(request(file("a.csv", "id,v", "1,2")));
    table().updateSchema().renameColumn("v", "_file").commit();
    assertThat(refused(ErrorCode.UNSUPPORTED, request(file("b.csv", "id", "2"))))
        .startsWith("The table has the column \"_file\"");
  }

  @Test
  void aDecimalThatTruncatesOutOfItsTypeIsABadRow() {
    LoadRequest.Builder request =
        request(file("a.csv", "d", "5", "-5"))
            .schema("d decimal(3,0)")
            .partitionBy("truncate(1000, d)");
    assertThat(refused(ErrorCode.BAD_ROW, request))
        .startsWith("a.csv, line 3, column \"d\": \"-5\" has no partition")
        .contains("-1000");
    load(request.maxErrors(1));
    assertThat(rows()).containsExactly("5");
  }

  @Test
  void minusZeroIsNoPlainInteger() {
    load(keyed(file("a.csv", "id,d,f,n", "0,0.5,1.0e3,-1", "-0,-0.0,-0.0,0")));
    assertThat(types()).isEqualTo("string string double long");
    assertThat(rows()).containsExactly("-0,-0.0,-0.0,0", "0,0.5,1000.0,-1");
    assertThat(refused(ErrorCode.BAD_ROW, request(file("b.csv", "id,n", "1,-0"))))
        .contains("would lose its spelling");
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 40_000})
  void keysThatDifferOnlyInTheirPlacesStayApart(int rows) {
    Path input =
        file(
            "a.csv",
            "id,u,v",
            rows,
            i -> i == rows - 1 ? "1.1,1.0e0,1.1" : i + ".10," + i + ",1.05");
    load(keyed(input).unique(List.of("u")));
    assertThat(types()).isEqualTo("string string decimal(18, 2)");
    assertThat(rows()).hasSize(rows).contains("1.1,1.0e0,1.10", "1.10,1,1.05");
  }

  @Test
  void anInferredDecimalKeyGoesOnNeedingAllItsPlaces() {
    load(keyed(file("a.csv", "id", "1.10", "2.25")));
    assertThat(types()).isEqualTo("decimal(18, 2)");
    assertThat(refused(ErrorCode.BAD_ROW, request(file("b.csv", "id", "1.1"))))
        .contains("would lose its spelling");
  }

  @Test
  void aTimeZoneMakesInferredTimestampsInstants() {
    Path input =
        file(
            "a.csv",
            "mixed,local,day",
            "2024-01-01 10:00:00Z,2024-01-01 10:00:00,2024-01-01",
            "2024-01-01 11:00:00,2024-03-31 02:30:00,2024-01-01",
            "2024-01-01 11:00:00,2024-07-01 11:00:00,2024-01-01");
    LoadResult result = load(request(input).timeZone(ZoneId.of("Europe/Paris")).maxErrors(1));
    assertThat(types()).isEqualTo("timestamptz timestamptz date");
    assertThat(result.rowsRejected()).as("the time that the clocks skipped").isEqualTo(1);
    assertThat(rows()).hasSize(2).allMatch(row -> row.matches("2024-01-01T10:00.*-01T09:00.*"));
  }

  @Test
  void faultsOfAWholeFileCannotBeSetAside() {
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(file("a.csv", "id,v", "1,\"a\nb\"", "2,\"open", "3,c")).maxErrors(9)))
        .startsWith("a.csv, line 4: a quote");
    Path runaway = file("b.csv", "id,v", 100_000, i -> i + (i == 60_000 ? ",\"open" : ",x"));
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED,
                request(runaway).maxRowSize(ByteSize.kibibytes(100)).maxErrors(9)))
        .startsWith("b.csv, line 60002: a quote")
        .contains("100 KiB");
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED,
                request(file("c.csv", "v", "x".repeat(101))).maxRowSize(new ByteSize(100))))
        .contains("line 2", "--max-row-size");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(file("d.csv", "v", "x".repeat(3 << 20)))))
        .contains("line 2", "2 MiB", "--memory");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(file("e.csv", "a,b,c")).maxColumns(2)))
        .contains("3 columns", "--max-columns");
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("g.csv", new byte[0]))))
        .contains("is empty");
    assertThat(refused(ErrorCode.BAD_ROW, keyed(file("h.csv", "id", "x".repeat(20_000)))))
        .contains("16 KiB");
    assertThat(refused(ErrorCode.INPUT_NOT_FOUND, request(folder.resolve("missing.csv"))))
        .startsWith("missing.csv does not exist");
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aPipeInAFolderIsSkipped() throws IOException, InterruptedException {
    file("in/a.csv", "id", "1");
    String pipe = folder.resolve("in/b.csv").toString();
    assertThat(new ProcessBuilder("mkfifo", pipe).start().waitFor()).isZero();
    assertThat(load(request(folder.resolve("in"))).filesSkipped())
        .extracting(skipped -> skipped.file() + " " + skipped.code())
        .containsExactly(pipe + " NOT_A_FILE");
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void aFileThatGrowsWhileItIsReadIsNotLoaded() {
    Path input = file("a.csv", "id", "1");
    atStage = stage -> file("a.csv", "id", "1", "2");
    assertThat(refused(ErrorCode.INPUT_CHANGED, request(input))).startsWith("a.csv changed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "comma_in_quotes",
        "empty",
        "escaped_quotes",
        "json",
        "newlines",
        "newlines_crlf",
        "simple",
        "utf8"
      })
  void csvSpectrumGivesItsAnswers(String name) throws IOException {
    Path corpus = corpus("csv-spectrum");
    load(request(corpus.resolve(name + ".csv")));
    List<Map<String, String>> loaded = new ArrayList<>();
    for (Record row : list(lake.rows(table()))) {
      loaded.add(
          table().schema().columns().stream()
              .collect(
                  Collectors.toMap(
                      NestedField::name, column -> ValueText.of(row.getField(column.name())))));
    }
    assertThat(loaded)
        .isEqualTo(Json.read(Files.readAllBytes(corpus.resolve(name + ".json")), List.class));
  }
}
