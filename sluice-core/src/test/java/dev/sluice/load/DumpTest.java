package dev.sluice.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Scripts and folders of SQL, as tools and people write them. */
class DumpTest extends LakeTest {
  private static final String KEYED = "CREATE TABLE t (id int PRIMARY KEY, v text);";

  private Path script(String... lines) {
    return file("a.sql", lines);
  }

  private static byte[] compressed(String kind, String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out =
        new CompressorStreamFactory().createCompressorOutputStream(kind, bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  @Test
  void everyKindOfLiteral() {
    load(
        request(
            script(
                "CREATE TABLE `t` (id int, s text, b blob, e enum('x','y'), z set('p','q','r'), f"
                    + " bit, d decimal(40,2));",
                "INSERT IGNORE INTO t VALUES (+1,'a''b\\'c\\n"
                    + "\\%',0xABC,2,5,TRUE,1.5), /* , ) */ (0x10,\"q\"\"\",_binary"
                    + " 'a\\0','x','r,p',b'0',-7), -- ;",
                "(3,CONVERT(\"é\" USING"
                    + " UTF8MB4),b'100000001',DEFAULT,'','\\0',NULL),(4,007,X'',_utf8mb4'y',0,NULL,'1e2');")));
    assertThat(rows())
        .containsExactly(
            "1,a'b'c\n\\%,0x0abc,y,p,r,true,1.50",
            "16,q\",0x6100,x,p,r,false,-7.00",
            "3,é,0x0101,NULL,,false,NULL",
            "4,7,0x,y,,NULL,100.00");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "gz", "zstd", "snappy-framed", "utf16"})
  void oneScriptFillsEveryTableAndIsNotLoadedTwice(String form) throws IOException {
    StringBuilder text = new StringBuilder("USE shop;\n");
    for (String table : List.of("a", "b", "c", "empty")) {
      text.append(
          "DROP TABLE IF EXISTS %1$s; CREATE TABLE %1$s (n int, v text);\n".formatted(table));
    }
    text.append(
        "DELIMITER ;;\n"
            + "CREATE PROCEDURE p() BEGIN INSERT INTO a VALUES (0,'no'); END;;\n"
            + "DELIMITER ;\n");
    for (int n = 0; n < 30_000; n++) {
      text.append(
          "INSERT INTO %s VALUES (%d,'é;)');\n"
              .formatted(n < 10 ? "a" : n % 2 == 0 ? "b" : "shop.c", n));
    }
    Path dump =
        file(
            "dump.sql",
            form.equals("plain")
                ? text.toString().getBytes(UTF_8)
                : form.equals("utf16")
                    ? text.toString().getBytes(StandardCharsets.UTF_16)
                    : compressed(form, text.toString()));
    assertThat(loadAll(dump, UnaryOperator.identity()).values())
        .extracting(LoadResult::rowsStored)
        .containsExactly(10L, 14_995L, 14_995L, 0L);
    assertThat(rowsOf("c")).contains("11,é;)", "29999,é;)");
    assertThat(rowsOf("empty")).isEmpty();
    assertThat(loadAll(dump, UnaryOperator.identity()).values())
        .allMatch(result -> result.snapshotId().isEmpty());
    assertThat(filesUnder("spill")).isEmpty();
  }

  @Test
  void aFailureKeepsTheTablesThatAreDoneAndTheNextRunDoesTheRest() {
    Path dump =
        script(
            "CREATE TABLE a (n int); CREATE TABLE b (n tinyint);",
            "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1),(128);");
    assertThatThrownBy(() -> loadAll(dump, UnaryOperator.identity()))
        .hasMessageStartingWith("db.b: ")
        .hasMessageContaining("row 2, column \"n\": \"128\" does not fit tinyint");
    loadAll(dump, request -> request.maxErrors(1));
    assertThat(rowsOf("a")).containsExactly("1");
    assertThat(rowsOf("b")).containsExactly("1");
  }

  @Test
  void severalTablesOrDatabasesMustBeChosenAmong() {
    Path dump =
        script(
            "USE x;",
            KEYED,
            "INSERT INTO t VALUES (1,'x');",
            "USE y;",
            KEYED,
            "INSERT INTO t VALUES (2,'y');");
    assertThat(refused(ErrorCode.INVALID_ARGUMENT, request(dump)))
        .contains("x.t, y.t", "--only", "--namespace");
    assertThatThrownBy(() -> loadAll(dump, UnaryOperator.identity()))
        .hasMessageContaining("only('x.*')");
    load(request(dump).only("y.*"));
    assertThat(rows()).containsExactly("2,y");
  }

  @Test
  void aCollationThatCannotBeReproducedIsNamedBeforeAnyTableIsLoaded() {
    Path dump =
        script(
            "CREATE TABLE a (n int);",
            "CREATE TABLE t (k varchar(9) PRIMARY KEY) COLLATE=utf8mb4_0900_ai_ci;",
            "INSERT INTO t VALUES ('a'),('A');");
    assertThatThrownBy(() -> loadAll(dump, UnaryOperator.identity()))
        .hasMessageContaining("t.k (utf8mb4_0900_ai_ci)")
        .hasMessageContaining("binaryCollation(true)");
    assertThat(lake.tables(TABLE.namespace())).isEmpty();
    load(request(dump).only("t").binaryCollation(true));
    assertThat(rows()).containsExactly("A", "a");
    assertThat(notes).anyMatch(note -> note.contains("utf8mb4_0900_ai_ci"));
  }

  private Path blog(String name, String heading, String rows) {
    return file(
        name,
        heading,
        "CREATE TABLE `posts` (id int PRIMARY KEY, at datetime NOT NULL DEFAULT '0000-00-00"
            + " 00:00:00', body text);",
        "INSERT INTO `posts` VALUES (1,'2025-01-01 00:00:00','0000-00-00');",
        "CREATE TABLE `t` (login varchar(9), seen date, UNIQUE KEY (login)) CHARSET=latin1;",
        "INSERT INTO `t` VALUES " + rows + ";",
        "-- Dump completed");
  }

  @ParameterizedTest
  @CsvSource({"-- MySQL dump 10.13,ä", "-- by hand,b"})
  void aCollationNeedsNoFlagUntilRowsAreMerged(String heading, String login) {
    Path dump = blog("a.sql", heading, "('a',NULL),('" + login + "',NULL)");
    loadAll(dump, UnaryOperator.identity());
    assertThat(rows()).containsExactly("a,NULL", login + ",NULL");
    assertThat(loadAll(dump, UnaryOperator.identity()).values())
        .allMatch(result -> result.snapshotId().isEmpty());
    assertThatThrownBy(
            () -> loadAll(blog("b.sql", heading, "('A',NULL)"), UnaryOperator.identity()))
        .hasMessageContainingAll("t.login", "binaryCollation(true)", "Nothing was loaded.");
    Path more = file("more.csv", "login", "A");
    assertThat(refused(ErrorCode.UNSUPPORTED, request(more)))
        .contains("t.login", "--collation binary");
    load(request(more).binaryCollation(true));
    load(request(file("last.csv", "login", "z")));
    assertThat(rows()).hasSize(4);
  }

  @Test
  void allThatADumpNeedsIsSaidAtOnce() {
    Path dump = blog("a.sql", "", "('é','0000-00-00'),('E','0000-00-00')");
    assertThatThrownBy(() -> loadAll(dump, UnaryOperator.identity()))
        .hasMessageContainingAll(
            "t.seen (2 rows)", "zeroDatesAsNull(true)", "t.login", "binaryCollation(true)")
        .hasMessageNotContaining("posts");
    assertThat(lake.tables(TABLE.namespace())).isEmpty();
    loadAll(dump, request -> request.zeroDatesAsNull(true).binaryCollation(true));
    assertThat(rows()).containsExactly("E,NULL", "é,NULL");
  }

  @Test
  void paddingAndPrefixesCountInThisLoadAndInLaterOnes() {
    load(
        request(
            script(
                "CREATE TABLE t (k varchar(9), p text, b binary(2), PRIMARY KEY (k), UNIQUE (p(2)),"
                    + " UNIQUE (b)) COLLATE utf8mb4_bin;",
                "INSERT INTO t VALUES ('a',NULL,NULL),('a"
                    + " ',NULL,NULL),('b','ééx',NULL),('c','ééy',NULL),('d','éa',x'01'),('e',NULL,x'0100');")));
    assertThat(rows()).containsExactly("a ,NULL,NULL", "c,ééy,NULL", "e,NULL,0x0100");
    assertThat(load(request(file("b.csv", "k,p", "a,éé"))).rowsDisplaced()).isEqualTo(2);
  }

  @Test
  void keysThatAreAddedAfterTheRowsCount() {
    load(
        request(
            script(
                "CREATE TABLE t (id int NOT NULL, u int);",
                "INSERT INTO t (u, ID) VALUES (1,1),(2,1),(2,3);",
                "ALTER TABLE t ADD PRIMARY KEY (id), ADD KEY k (u);",
                "ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=4;",
                "CREATE UNIQUE INDEX i ON t (u);")));
    assertThat(rows()).containsExactly("3,2");
  }

  @Test
  void settingsChangeWhatLaterValuesMean() {
    byte[] text =
        String.join(
                "\n",
                "CREATE TABLE t (v text, at timestamp);",
                "/*!40101 SET NAMES latin1 */; SET @old = @@sql_mode, TIME_ZONE='+2:00';",
                "INSERT INTO t VALUES ('é','2025-01-01 02:00:00');",
                "SET sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+00:00';",
                "INSERT INTO t VALUES ('a\\','2025-01-01 00:00:00');",
                "SET SESSION sql_mode = @old;",
                "INSERT INTO t VALUES ('\\'',NULL);")
            .getBytes(ISO_8859_1);
    load(request(file("a.sql", text)));
    assertThat(rows())
        .containsExactly("',NULL", "a\\,2025-01-01T00:00:00Z", "é,2025-01-01T00:00:00Z");
  }

  @Test
  void aTimestampWithNoZoneIsNoInstant() {
    load(
        request(
            script(
                "CREATE TABLE t (at timestamp);",
                "INSERT INTO t VALUES ('2025-01-01 02:00:00');")));
    assertThat(types()).isEqualTo("timestamp");
    assertThat(notes).anyMatch(note -> note.contains("--time-zone"));
  }

  @Test
  void bytesThatCouldBeTwoTextsStopTheLoad() {
    Path dump =
        script(
            "SET NAMES binary; CREATE TABLE t (v text) CHARSET=latin1;",
            "INSERT INTO t VALUES ('é');");
    assertThat(refused(ErrorCode.BAD_ROW, request(dump))).contains("--encoding");
    load(request(dump).encoding(UTF_8));
    assertThat(rows()).containsExactly("é");
  }

  @Test
  void zeroDatesAreNullOnlyOnRequest() {
    Path dump =
        script(
            "CREATE TABLE t (d date NOT NULL, at datetime);",
            "INSERT INTO t VALUES ('0000-00-00','0000-00-00 00:00:00');");
    assertThat(refused(ErrorCode.BAD_ROW, request(dump))).contains("--zero-dates null");
    load(request(dump).zeroDatesAsNull(true));
    assertThat(rows()).containsExactly("NULL,NULL");
  }

  @Test
  void rowsAreNumberedInInputOrderAndOnlyInANewTable() {
    String table =
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int, d double DEFAULT -1.5e-1)"
            + " AUTO_INCREMENT=10;";
    load(
        request(
            script(
                table,
                "INSERT INTO t (id, n) VALUES "
                    + IntStream.range(0, 50_000)
                        .mapToObj(n -> n == 5 ? "(100,5)" : "(NULL," + n + ")")
                        .collect(Collectors.joining(","))
                    + ";")));
    assertThat(rows())
        .hasSize(50_000)
        .contains("10,0,-0.15", "100,5,-0.15", "101,6,-0.15", "50094,49999,-0.15");
    assertThat(
            refused(
                ErrorCode.BAD_ROW,
                request(file("b.sql", table, "INSERT INTO t VALUES (NULL,1,1);"))))
        .contains("is NULL");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "INSERT INTO t VALUES (1,'a'); UPDATE t SET v = 'b';|UPDATE",
        "INSERT INTO t VALUES (1,'a'); DELETE FROM t WHERE id = 1;|DELETE comes after rows",
        "INSERT INTO t VALUES (1,'a'); TRUNCATE t;|TRUNCATE comes after rows",
        "INSERT INTO t VALUES (1,'a'); DROP TABLE u, t;|DROP comes after rows",
        "INSERT INTO t VALUES (1,'a'); ROLLBACK;|ROLLBACK",
        "INSERT INTO t VALUES (1,'a') ON DUPLICATE KEY UPDATE v = 'b';|--on-duplicate",
        "INSERT INTO t SELECT * FROM u;|must have VALUES",
        "ALTER TABLE t ADD w int;|adds a column",
        "LOAD DATA INFILE 'x' INTO TABLE t;|LOAD",
        "SET NAMES gbk;|--encoding",
        "INSERT INTO t VALUES (1,'a') (2,'b');|a comma or a semicolon"
      })
  void whatOnlyAServerCanRunIsRefusedWithItsLine(String statement, String cause) {
    assertThat(refused(ErrorCode.BAD_INPUT, request(script(KEYED, statement)).maxErrors(9)))
        .startsWith("a.sql, line 2: ")
        .contains(cause);
  }

  @Test
  void everyCutWithinAnInsertIsRefused() {
    String insert = "INSERT INTO `t` (`id`,`v`) VALUES (1,'a'),(2,NULL);";
    for (int length = 1; length < insert.length(); length++) {
      assertThat(
              refused(
                  ErrorCode.BAD_INPUT,
                  request(file("a.sql", (KEYED + insert.substring(0, length)).getBytes(UTF_8)))
                      .maxErrors(9)))
          .startsWith("a.sql, line 1");
    }
    assertThat(refused(ErrorCode.BAD_INPUT, request(script("-- MySQL dump 10.13", KEYED, insert))))
        .contains("Dump completed");
    file("dump/metadata.partial", "");
    file("dump/db.t-schema.sql", KEYED);
    assertThat(refused(ErrorCode.BAD_INPUT, request(folder.resolve("dump"))))
        .contains("mydumper has not finished");
  }

  @Test
  void rowsAreLimitedAndLongOnesFit() {
    String value = "x".repeat(60_000);
    memory = ByteSize.mebibytes(2);
    Path dump = script(KEYED, "INSERT INTO t VALUES (1,'a'),(2,'" + value + "'),(3,'c');");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(dump).maxRowSize(ByteSize.kibibytes(50))))
        .contains("--max-row-size");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(dump).maxColumns(1)))
        .contains("--max-columns");
    load(request(dump));
    assertThat(rows()).containsExactly("1,a", "2," + value, "3,c");
  }

  @Test
  void aFoldersFilesComeInNaturalOrderWhateverTheirForm() {
    file("dump/db.t-schema.sql", KEYED);
    file(
        "dump/db.t-schema-triggers.sql",
        "CREATE TRIGGER x BEGIN INSERT INTO t VALUES (9,'no'); END");
    file("dump/db.t.2.sql", "INSERT INTO t VALUES (1,'early'),(2,'two');");
    file("dump/db.t.10.sql", "INSERT INTO t VALUES (1,'late');");
    file("dump/db.t.11.csv", "\"v\",\"id\"", "\"a\\\"b\",3", "\\N,4");
    assertThat(load(request(folder.resolve("dump"))).filesSkipped())
        .extracting(LoadResult.Skipped::code)
        .containsExactly(LoadResult.Skipped.Code.NO_TABLE);
    assertThat(rows()).containsExactly("1,late", "2,two", "3,a\"b", "4,NULL");
    file("dump/notes.csv", "a", "1");
    assertThat(refused(ErrorCode.BAD_INPUT, request(folder.resolve("dump"))))
        .contains("notes.csv is not named after any table");
  }

  @Test
  void aScriptGivesItsTypesAndKeysToAnOrdinaryFile() {
    load(request(script(KEYED), file("rows.csv", "V;ID", "a;01", "b;1")));
    assertThat(types()).isEqualTo("int string");
    assertThat(rows()).containsExactly("1,b");
  }

  @Test
  void withoutADefinitionQuotedNumbersStayText() {
    load(
        request(
            script(
                "INSERT INTO t (a,b) VALUES (1,'1');",
                "INSERT INTO t (c,A) VALUES ('2025-01-01',2.5);")));
    assertThat(types()).isEqualTo("decimal(18, 1) string date");
    assertThat(rows()).containsExactly("1.0,1,NULL", "2.5,NULL,2025-01-01");
  }

  @Test
  void globsMatchAsInAShell() {
    for (String name :
        List.of("in/p-2.csv", "in/p-10.csv", "in/.p-3.csv", "in/q.csv", "in/deep/er/p-4.csv")) {
      file(name, "id,v", "1," + name);
    }
    assertThat(load(keyed().input(folder + "/in/*p-*.csv", Map.of())).filesLoaded()).hasSize(2);
    assertThat(rows()).containsExactly("1,in/p-10.csv");
    assertThat(
            load(keyed().force(true).input(folder + "/i?/**/{p-[!2],q}.?sv", Map.of()))
                .filesLoaded())
        .extracting(name -> Path.of(name).getFileName().toString())
        .containsExactly("p-4.csv", "q.csv");
    assertThat(refused(ErrorCode.INPUT_NOT_FOUND, keyed().input(folder + "/in/*.json", Map.of())))
        .contains("matches no file");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          compute|SET sql_mode = REPLACE(@@sql_mode, 'a', 'b');
          compute|SET @m = (SELECT 1); SET time_zone = @m;
          semicolon|SET autocommit = 0
          semicolon|LOCK TABLES t WRITE
          semicolon|DROP TABLE IF EXISTS other
          """)
  void aStatementThatWouldChangeOrHideTheRowsAfterItIsRefused(String words, String statement) {
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(script(KEYED, statement, "INSERT INTO t VALUES (1,'a');"))))
        .contains("line 2", words);
  }

  @Test
  void aModeOrAZoneMayComeFromVariables() {
    load(
        request(
            script(
                "CREATE TABLE t (v text, at timestamp);",
                "SET sql_mode = CONCAT(@@sql_mode, ',NO_BACKSLASH_ESCAPES'); SET @z = '+02:00'; SET"
                    + " time_zone = @z;",
                "INSERT INTO t VALUES ('C:\\new', '2025-01-01 10:00:00');")));
    assertThat(rows()).containsExactly("C:\\new,2025-01-01T08:00:00Z");
  }

  @Test
  void aHeaderWithAMisspeltNameIsNotTakenForARow() throws IOException {
    Files.createDirectories(folder.resolve("dump"));
    file("dump/db.t-schema.sql", "CREATE TABLE t (first text, last text, path text);");
    assertThat(
            refused(
                ErrorCode.BAD_INPUT,
                request(file("dump/db.t.0.csv", "last,first,pth", "Lee,Ann,x").getParent())))
        .contains("--header off");
  }
}
