package dev.sluice.internal.formats.dump;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.OptionNames;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Reading;
import dev.sluice.load.CsvOptions;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each server's SQL is read by its own rules, or refused. */
class DialectsTest {
  private static final String PG_DUMP =
      """
      --
      -- PostgreSQL database dump
      --
      \\restrict k3y
      SET standard_conforming_strings = on;
      CREATE TABLE sales.parcel (id integer NOT NULL, label text, seal bytea);
      COPY sales.parcel (id, label, seal) FROM stdin;
      1\ta\\tb\\\\.\t\\\\x00ff
      2\t\\N\t\\\\101\\\\\\\\z
      \\.
      INSERT INTO sales.parcel VALUES (3, 'C:\\new', '\\x');
      ALTER TABLE ONLY sales.parcel ADD CONSTRAINT parcel_pkey PRIMARY KEY (id);
      --
      -- PostgreSQL database dump complete\
      """;

  @TempDir Path folder;
  private final Reading reading = new Reading();

  private Reading.Table read(String script) throws IOException {
    return reading.of(Files.writeString(folder.resolve("a.sql"), script));
  }

  private void name(CsvOptions.Dialect dialect) {
    reading.csv = new CsvChoices(dialect, null, null, null, null, false, null, null, null, null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n"})
  void copyAndInsertOfPostgres(String end) throws IOException {
    Reading.Table table = read(PG_DUMP.replace("\n", end));
    assertThat(table.columns()).isEqualTo("id int, label string, seal binary");
    assertThat(table.lines())
        .containsExactly("1|a\tb\\.|0x00ff", "2|NULL|0x415c7a", "3|C:\\new|0x");
  }

  @Test
  void everyCutOfADumpIsRefused() {
    String sqlite =
        "PRAGMA foreign_keys=OFF;\n"
            + "BEGIN TRANSACTION;\n"
            + "CREATE TABLE t(a);\n"
            + "INSERT INTO t VALUES(1);\n"
            + "CREATE TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; END;\n"
            + "COMMIT";
    for (String whole : List.of(PG_DUMP, sqlite)) {
      for (int length = 1; length < whole.length(); length++) {
        String start = whole.substring(0, length);
        assertThatThrownBy(() -> read(start), "%s", start).isInstanceOf(SluiceException.class);
      }
    }
  }

  @Test
  void postgresAsPeopleAndEditorsWriteIt() throws IOException {
    Reading.Table table =
        read(
            """
            /* a /* nested */ comment; */ --no space
            SET search_path = Depot, public;
            CREATE TABLE Crates (ID serial PRIMARY KEY, "Note" text DEFAULT 'none', ok boolean, weight float,
              CHECK (id # 1 > 0), extra jsonb);
            INSERT INTO depot.crates (id, "Note", ok, weight, extra) VALUES
              (1, E'a\\'\\n\\u00e9\\101', TRUE, 0.12345678901234567, '{"a":"\\n"}'::jsonb),
              (2, $x$it's $$ \\n$x$, 'f', 'NaN'::double precision, NULL::jsonb) ON CONFLICT (id) DO NOTHING;
            INSERT INTO CRATES (id) VALUES (3);
            """);
    assertThat(table.columns())
        .isEqualTo("id int, Note string, ok boolean, weight double, extra string");
    assertThat(table.lines())
        .startsWith(
            "1|a'\néA|true|0.12345678901234566|{\"a\":\"\\n\"}", "2|it's $$ \\n|false|NaN|NULL")
        .hasSize(3);
  }

  @Test
  void aBackslashNeedsAMarkOrTheFlag() throws IOException {
    String script =
        "-- from `MySQL`\nINSERT INTO app.dirs (at, ok) VALUES ('`', true), ('D:\\temp', false);";
    assertThatThrownBy(() -> read(script))
        .hasMessageContainingAll("line 2", "dialect(MYSQL)", "dialect(POSTGRES)");
    assertThat(read(script.replace("app.dirs", "`dirs`")).lines()).endsWith("D:\temp|0");
    name(CsvOptions.Dialect.POSTGRES);
    assertThat(read(script).lines()).endsWith("D:\\temp|false");
    name(CsvOptions.Dialect.MYSQL);
    assertThat(read(script).lines()).endsWith("D:\temp|0");
  }

  @Test
  void aFloatIsRoundedOnlyForMySql() throws IOException {
    String script = "CREATE TABLE t (f float); INSERT INTO t VALUES (3.141592653589793);";
    assertThatThrownBy(() -> read(script)).hasMessageContaining("dialect(MYSQL)");
    assertThat(read("SET NAMES utf8;" + script).lines()).containsExactly("3.1415927");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          SQL Server|USE [hr]<GO<INSERT [dbo].[staff] ([n]) VALUES (N'x')<GO
          SQL Server|INSERT INTO hr.dbo.staff (n) VALUES (1);
          SQL Server|SET IDENTITY_INSERT staff ON;
          SQLite|CREATE TABLE [staff] ([n] int);
          Oracle|REM INSERTING into STAFF<SET DEFINE OFF;<Insert into STAFF (N) values ('1');
          Oracle|CREATE TABLE staff (n VARCHAR2(9));
          nothing to load|SELECT 1;
          semicolon|USE hr<INSERT staff (n) VALUES (1)
          DO|SET client_encoding = 'UTF8'; CREATE TABLE t (n int); DO $$ BEGIN INSERT INTO t VALUES (1); END $$;
          SELECT|SET client_encoding = 'UTF8'; CREATE TABLE t (n int); SELECT fill();
          --encoding|SET client_encoding = 'LATIN1';
          FROM stdin|CREATE TABLE t (b bytea); COPY t FROM stdin WITH (FORMAT csv);<1<\\.
          only a server|CREATE TABLE t (b bytea);<\\i rows.sql
          more than keys|CREATE TABLE t (b bytea); ALTER TABLE t ALTER b TYPE text;
          --schema|CREATE TABLE t (at timestamptz); INSERT INTO t VALUES ('infinity');
          --schema|CREATE TABLE t (b bytea, n int[]); INSERT INTO t VALUES (NULL, '{{1},{2}}');
          several kinds|PRAGMA a=1; CREATE TABLE t (k PRIMARY KEY); INSERT INTO t VALUES (1), ('1');
          ROLLBACK|BEGIN TRANSACTION; CREATE TABLE t (k); ROLLBACK; -- due to errors
          """)
  void whatIsNotReadIsRefusedWithItsCause(String cause, String script) {
    assertThatThrownBy(() -> read(script.replace('<', '\n')))
        .isInstanceOf(SluiceException.class)
        .hasMessageContaining(OptionNames.JAVA.respell(cause));
  }

  @Test
  void laterReleasesOfSqliteWriteCodePoints() throws IOException {
    assertThat(
            read("PRAGMA a=1; CREATE TABLE t(v TEXT); INSERT INTO t VALUES(unistr('a\\u000a\\\\n"
                    + "''\\u0001'));")
                .lines())
        .containsExactly("a\n\\n'\1");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '~',
      value = {
        "datetime, '1958/12/8', 1958-12-08T00:00:00",
        "datetime, '2001.2.3 4:5:6.5', 2001-02-03T04:05:06.5",
        "datetime, 20010203040506, 2001-02-03T04:05:06",
        "date, '2001-2-3 00:00:00', 2001-02-03",
        "date, '20010203', 2001-02-03",
        "date, '2001-2-3 00:00:01',",
        "date, '2001/2/30',",
        "date, '1/2/2003',",
        "date, '01/02/03',"
      })
  void looseDatesOfMySqlStartWithAWholeYear(String type, String literal, String value)
      throws IOException {
    String script = "CREATE TABLE `t` (d %s); INSERT INTO t VALUES (%s);".formatted(type, literal);
    if (value == null) {
      assertThatThrownBy(() -> read(script)).hasMessageContaining("does not fit date");
    } else {
      assertThat(read(script).lines().get(0)).startsWith(value);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void randomRowsComeBackWhereverTheBuffersEnd(boolean mysql) throws IOException {
    Random random = new Random(11);
    List<String> pieces = List.of("'", "\\", "\n", "%", "é", "),(", "0000-00-", ";", "long text ");
    List<String> expected = new ArrayList<>();
    StringJoiner script =
        new StringJoiner(
            ",",
            (mysql ? "SET NAMES utf8;" : "SET search_path = s;")
                + "CREATE TABLE t (n decimal(30,2), v text); INSERT INTO t VALUES ",
            ";");
    for (int row = 0; row < 5000; row++) {
      String text =
          random
              .ints(random.nextInt(6), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      String number =
          random.nextInt(9) == 0
              ? "NULL"
              : BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), 2).toPlainString();
      String written =
          (mysql ? text.replace("\\", "\\\\").replace("\n", "\\n") : text)
              .replace("'", mysql && random.nextBoolean() ? "\\'" : "''");
      expected.add(number + "|" + text);
      script.add("(" + number + "," + " ".repeat(random.nextInt(3)) + "'" + written + "')");
    }
    assertThat(read(script.toString()).lines()).isEqualTo(expected);
  }
}
