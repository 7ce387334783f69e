package dev.sluice.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Files as spreadsheets and other tools save them give the same table as a clean file. */
class SavedCsvTest extends LakeTest {
  private static final String TYPES = "long string decimal(18, 2) date boolean";
  private static final List<String> ROWS =
      List.of(
          "1,Zoë,1234.50,2025-04-03,true", "2,a b,-0.25,2025-12-31,false", "3,NULL,NULL,NULL,NULL");
  private static final String CLEAN =
      "id,name,price,day,ok\n1,Zoë,1234.50,2025-04-03,true\n2,a b,-0.25,2025-12-31,false\n3,,,,\n";

  private static Arguments saved(String text, String flag) {
    return Arguments.of(text.getBytes(UTF_8), flag);
  }

  static Stream<Arguments> spellings() {
    return Stream.of(
        saved(CLEAN, "--delimiter ,"),
        saved(CLEAN.replace(',', '|'), "--delimiter |"),
        saved(CLEAN.replace(',', '\t'), "--delimiter tab"),
        saved(CLEAN.replace(',', ';').replace('.', ','), "--decimal-mark comma"),
        saved(
            CLEAN.replace(',', ';').replace('.', ',').replace("1234", "1.234"),
            "--decimal-mark comma"),
        saved(
            CLEAN.replace(',', ';').replace('.', ',').replace("1234", "1 234"),
            "--decimal-mark comma"),
        saved(CLEAN.replace("1234.50", "\"1,234.50\""), "--decimal-mark point"),
        saved("sep=;\n" + CLEAN.replace(',', ';'), "--skip-lines 1"),
        saved("\uFEFF" + CLEAN.replace("\n", "\r\n"), "--format csv"),
        saved(CLEAN.replace('\n', '\r'), "--format csv"),
        saved("Prices in April\n\n" + CLEAN, "--skip-lines 2"),
        saved("Prices,,,,\n,,,,\n" + CLEAN + ",,,,\n", "--skip-lines 2"),
        saved(CLEAN.replace("\n", "\n\n"), "--format csv"),
        saved(CLEAN.replace(",", " , "), "--trim on"),
        saved(CLEAN.replace("\n", ",\n"), "--format csv"),
        saved(
            CLEAN.replace("2025-04-03", "03/04/2025").replace("2025-12-31", "31/12/2025"),
            "--date-order dmy"),
        saved(
            CLEAN.replace("2025-04-03", "4/3/2025").replace("2025-12-31", "12/31/2025"),
            "--date-order mdy"),
        saved(
            CLEAN
                .replace("2025-04-03", "3 Apr 2025")
                .replace("2025-12-31", "\"December 31, 2025\""),
            "--format csv"),
        saved(
            CLEAN.replace("2025-04-03", "2025/04/03").replace("2025-12-31", "2025/12/31"),
            "--format csv"),
        saved(CLEAN.replace("true", "Yes").replace("false", "no"), "--format csv"),
        saved(CLEAN.replace("true", "TRUE").replace("false", "FALSE"), "--format csv"),
        saved(CLEAN.replace("3,,,,", "3,NULL,NULL,NULL,NULL"), "--null NULL"),
        saved(CLEAN.replace("3,,,,", "3,\\N,\\N,\\N,\\N"), "--null \\N"),
        Arguments.of(("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE), "--encoding UTF-16LE"),
        Arguments.of(CLEAN.getBytes(StandardCharsets.UTF_16), "--encoding UTF-16BE"));
  }

  private static List<String> flags(LoadResult result) {
    return result.dialects().get(0).flags().entrySet().stream()
        .map(flag -> flag.getKey() + " " + flag.getValue())
        .toList();
  }

  @ParameterizedTest(name = "{index} {1}")
  @MethodSource("spellings")
  void everySpellingGivesTheCleanTableAndIsNamed(byte[] contents, String flag) {
    assertThat(flags(load(keyed(file("a.csv", contents))))).contains(flag);
    assertThat(types()).isEqualTo(TYPES);
    assertThat(rows()).isEqualTo(ROWS);
    assertThat(table().schema().columns())
        .extracting(NestedField::name)
        .containsExactly("id", "name", "price", "day", "ok");
  }

  @ParameterizedTest(name = "{index} {1}")
  @MethodSource("spellings")
  void everySpellingFitsTheTableThatACleanFileMade(byte[] contents, String flag) {
    load(keyed(file("clean.csv", CLEAN.getBytes(UTF_8))));
    assertThat(load(request(file("a.csv", contents))).rowsDisplaced()).isEqualTo(3);
    assertThat(rows()).isEqualTo(ROWS);
  }

  @Test
  void anAmbiguousDateStopsTheLoadUntilTheOrderIsNamed() {
    Path input = file("a.csv", "id,day", "1,03/04/2025");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input)))
        .contains("line 2", "03/04/2025", "--date-order");
    load(request(input).csv(CsvOptions.builder().dateOrder(CsvOptions.DateOrder.MDY).build()));
    assertThat(rows()).containsExactly("1,2025-03-04");
    load(request(file("b.csv", "id,day", "2,05/06/2025")));
    assertThat(rows()).contains("2,2025-05-06");
  }

  @Test
  void anAmbiguousNumberStopsTheLoadUntilTheMarkIsNamed() {
    Path input = file("a.csv", "id,n", "1,\"1,234\"");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input))).contains("1,234", "--decimal-mark");
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("b.csv", "id;n", "1;1.200"))))
        .contains("--decimal-mark");
    load(request(input).csv(CsvOptions.builder().decimalMark('.').build()));
    assertThat(rows()).containsExactly("1,1234");
  }

  @Test
  void oneLateValueSettlesAWholeFile() {
    load(
        request(
            file(
                "a.csv",
                "id;day;n",
                40_000,
                i -> i + (i == 39_999 ? ";13/04/2025;1,5" : ";03/04/2025;1.200"))));
    assertThat(rows()).contains("0,2025-04-03,1200.0", "39999,2025-04-13,1.5");
  }

  @Test
  void oneFileSettlesNoOther() {
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(file("a.csv", "day", "13/04/2025"), file("b.csv", "day", "03/04/2025"))))
        .startsWith("b.csv");
  }

  @Test
  void datesThatContradictEachOtherStayText() {
    load(request(file("a.csv", "day", "13/04/2025", "04/13/2025")));
    assertThat(rows()).containsExactly("04/13/2025", "13/04/2025");
  }

  @Test
  void textKeepsItsSpacesAndWordsForNull() {
    load(request(file("a.csv", "id,country,v", "1,NA, a", "2,DE,NULL", "3,FR,b", "4,IT,c")));
    assertThat(list(lake.rows(table())))
        .extracting(row -> row.get(1) + "|" + row.get(2))
        .contains("NA| a", "DE|NULL");
    assertThat(notes).anyMatch(note -> note.contains("--null"));
  }

  @Test
  void aWordThatIsNullInNumbersAndMayBeTextElsewhereStopsTheLoad() {
    Path input = file("a.csv", "n,country", "1,NA", "NA,DE");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input))).contains("--null NA");
    load(request(input).csv(CsvOptions.builder().nulls(List.of("NA")).build()));
    assertThat(rows()).containsExactly("1,NULL", "NULL,DE");
  }

  @Test
  void emptyAndRepeatedNamesGetTheirOwn() {
    load(request(file("a.csv", "a,,A,b,a_2", "1,2,3,4,5")));
    assertThat(table().schema().columns())
        .extracting(NestedField::name)
        .containsExactly("a", "column_2", "A_3", "b", "a_2");
  }

  @Test
  void backslashesEscapeOnlyInTheMySqlDialect() {
    load(request(file("a.csv", "id,v", "1,C:\\new")));
    load(
        request(file("b.csv", "2,\"a\\\"b\\nc\"", "3,\\N", "4,\\\\N", "5,", "6,x\\,y"))
            .csv(CsvOptions.builder().dialect(CsvOptions.Dialect.MYSQL).header(false).build()));
    assertThat(list(lake.rows(table())))
        .extracting(row -> row.get(1))
        .containsExactlyInAnyOrder("C:\\new", "a\"b\nc", null, "\\N", "", "x,y");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '~',
      textBlock =
          """
          --delimiter@Name;Preis, netto/Ann;1,50/Bob;2,25
          --decimal-mark@name\tcount/A\t1.200/B\t850
          --skip-lines@,name,age//Ann,Paris,NA/Bob,Rome,3
          --skip-lines@name,note//Ann,Paris,x/Bob,Rome,y
          """)
  void whatCouldBeReadInTwoWaysStopsTheLoad(String flag, String lines) {
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("a.csv", lines.split("/")))))
        .contains(flag);
  }

  @Test
  void decimalCommasInOneFileCastDoubtOnThePointsOfAnother() {
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(file("a.csv", "id,n", "1,1.200"), file("b.csv", "id,n", "2,\"1.200,50\""))))
        .startsWith("a.csv")
        .contains("--decimal-mark");
  }

  @Test
  void aFileWithOnlyNullsInAColumnIsReadAsTheOthersAre() {
    load(request(file("a.csv", "id,p", "1,NULL"), file("b.csv", "id,p", "2,5")));
    assertThat(types()).isEqualTo("long long");
  }

  @Test
  void doubledLineEndsAddNoRowAndMakeNoTitle() {
    load(request(file("a.csv", "name\r\r\nAnn\r\r\n\r\r\nBob\r\r\n".getBytes(UTF_8))));
    assertThat(rows()).containsExactly("Ann", "Bob", "NULL");
    load(
        LoadRequest.into(Lake.tableName("db.two"))
            .input(
                file(
                    "b.csv", "name,note,\r\r\nAnn,Paris,x\r\r\nBob,Rome,y\r\r\n".getBytes(UTF_8))));
    assertThat(list(lake.rows(lake.table(Lake.tableName("db.two"))))).hasSize(2);
  }

  @Test
  void aFolderLeavesOutWhatAJobHasNotCommittedAndATablesFolderIsRefused() throws IOException {
    Files.createDirectories(folder.resolve("out/_temporary/0"));
    file("out/_temporary/0/b.csv", "id", "2");
    Path out = file("out/a.csv", "id", "1").getParent();
    assertThat(load(request(out)).filesSkipped()).hasSize(1);
    assertThat(rows()).containsExactly("1");
    Files.createFile(Files.createDirectories(out.resolve("_delta_log")).resolve("0.json"));
    assertThat(refused(ErrorCode.BAD_INPUT, request(out))).contains("Delta");
  }

  @Test
  void oneStrayCommaDoesNotMakeThousandsOfAColumn() {
    Path input = file("a.csv", "kg", "1.200", "2.500", "\"1,5\"");
    assertThat(refused(ErrorCode.BAD_INPUT, request(input).delimiter(',')))
        .contains("--decimal-mark");
  }
}
