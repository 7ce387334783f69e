package dev.sluice.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The dumps of Dumpling's and TiDB Lightning's own tests give the answers that those assert. */
class DumpCorpusTest extends LakeTest {
  private Map<String, LoadResult> loadAll(String name) {
    return loadAll(corpus(name), UnaryOperator.identity());
  }

  /** Asks DuckDB about a table's data files, which it knows as t. */
  private String ask(String table, String query) {
    String files =
        list(lake.table(TableIdentifier.of("db", table)).newScan().planFiles()).stream()
            .map(task -> "'" + task.file().location().replace("file:", "") + "'")
            .collect(Collectors.joining(","));
    return String.join(" ", duckDb("CREATE VIEW t AS FROM read_parquet([" + files + "])", query));
  }

  @ParameterizedTest
  @CsvSource({"REPLACE,174", "IGNORE,173", "REMOVE,58"})
  void duplicatesAreResolvedAsSqlWould(OnDuplicate action, long kept) throws IOException {
    Path dump = corpus("lightning-duplicates");
    LoadResult result = load(request(dump).format(InputFormat.SQL).onDuplicate(action));
    assertThat(List.of(result.rowsRead(), result.rowsStored())).containsExactly(401L, kept);
    Path answer = dump.resolve("expected-" + action.name().toLowerCase(Locale.ROOT) + ".csv");
    assertThat(rows().stream().map(row -> row.replace(".000000000000000000", "")))
        .containsExactlyInAnyOrderElementsOf(
            Files.readAllLines(answer).stream().filter(line -> !line.startsWith("col1")).toList());
  }

  @Test
  void theFirstDuplicateIsTheOneThatSqlWouldMeet() {
    assertThat(
            refused(
                ErrorCode.DUPLICATE_KEY,
                request(corpus("lightning-duplicates"))
                    .format(InputFormat.SQL)
                    .onDuplicate(OnDuplicate.ERROR)))
        .contains("1.sql, row 32: the key col1=\"139\"", "1.sql, row 5.");
  }

  @Test
  void csv() {
    assertThat(loadAll("lightning-dumps/csv"))
        .containsOnlyKeys("threads", "escapes", "empty_strings");
    assertThat(
            ask(
                "threads",
                "SELECT count(*), count(PROCESSLIST_TIME), sum(PROCESSLIST_TIME),"
                    + " sum(THREAD_OS_ID), count(PROCESSLIST_STATE) FROM t"))
        .isEqualTo("43,12,322253,303775702,3");
    assertThat(ask("escapes", "SELECT i, hex(t.t), hex(b), replace(j, ' ', '') FROM t ORDER BY i"))
        .isEqualTo("1,5C,FFFFFFFF,{\"?\":[]} 2,22,0D0A0D0A,\"\\n\\n\\n\" 3,0A,5C2C5C2C,[\",,,\"]");
    assertThat(rowsOf("empty_strings")).containsExactly("1,,", "2,,", "3,\",", "4,,");
  }

  @Test
  void singleQuotes() {
    loadAll(
        corpus("lightning-dumps/issue_519"),
        request ->
            request.csv(
                CsvOptions.builder().quote('\'').dialect(CsvOptions.Dialect.RFC4180).build()));
    assertThat(ask("t", "SELECT b FROM t WHERE hex(a) = '27'")).isEqualTo("\"");
    assertThat(ask("t", "SELECT hex(a) FROM t WHERE hex(b) = '222722272727272722'"))
        .isEqualTo("2227272727222722");
  }

  @Test
  void variousTypes() {
    loadAll("lightning-dumps/various_types");
    assertThat(ask("bit", "SELECT count(*), min(pk), max(pk), sum(ref) FILTER (pk = 2) FROM t"))
        .isEqualTo("16,0,3,82");
    assertThat(ask("decimal", "SELECT count(*), min(pk), max(pk), sum(pk) FROM t"))
        .isEqualTo("50,-99.9990,99.9912,-9.9123");
    assertThat(ask("datetime", "SELECT count(*), min(pk)::VARCHAR, max(pk)::VARCHAR FROM t"))
        .isEqualTo("70,1026-09-21 15:15:54.335745,9889-01-08 08:51:03.389832");
    assertThat(ask("binary", "SELECT count(*), hex(min(pk)), hex(max(pk)) FROM t"))
        .isEqualTo("51,,FDE1328C409C43A8B1B08C35C8000F92");
    assertThat(
            ask(
                "json",
                "SELECT count(*), count(DISTINCT js), replace(max(js) FILTER (pk = 1089), ' ', '')"
                    + " FROM t"))
        .isEqualTo("92,92,[1,2,3]");
    assertThat(ask("empty_strings", "SELECT a, sum(pk) FROM t GROUP BY a ORDER BY a"))
        .isEqualTo(",5 \",18 ',40");
    assertThat(rowsOf("precise_types"))
        .containsExactly(
            "18446744073709551614,-9223372036854775806,99999999999999999999.0,1.8446744073709552E19");
  }

  @Test
  void defaults() {
    loadAll("lightning-dumps/default-columns");
    assertThat(
            ask(
                "t",
                "SELECT count(*), min(pk), max(pk), count(x), sum(y), count(*) FILTER (abs(epoch(z)"
                    + " - epoch(now())) < 600) FROM t"))
        .isEqualTo("9,1,9,0,1107,9");
    assertThat(rowsOf("u")).containsExactly("1,40", "2,60");
  }

  @Test
  void whatOnlyALaxServerWouldAlterIsRefused() {
    Path dump = corpus("lightning-dumps/sqlmode");
    assertThat(refused(ErrorCode.BAD_ROW, request(dump))).contains("row 1, column \"a\"");
    assertThat(load(request(dump).maxErrors(5)).rowsRejected()).isEqualTo(5);
  }

  @Test
  void examples() {
    assertThat(loadAll("lightning-dumps/examples"))
        .containsOnlyKeys("ı", "report_case_high_risk", "tbl_autoid");
    assertThat(ask("tbl_autoid", "SELECT count(*), sum(ID) FROM t")).isEqualTo("10000,50005000");
    assertThat(
            rowsOf("tbl_autoid").stream()
                .mapToLong(
                    row -> {
                      CRC32 crc = new CRC32();
                      crc.update(row.split(",")[1].getBytes(UTF_8));
                      return crc.getValue();
                    })
                .sum())
        .isEqualTo(21388950023608L);
    assertThat(rowsOf("report_case_high_risk")).containsExactly("2,4,6,8,10");
    assertThat(ask("ı", "SELECT \"ſ\" FROM t")).isEqualTo("🤪");
  }

  @Test
  void aurorasParquetTakesItsKeysAndTypesFromTheScriptBesideIt() {
    Map<String, LoadResult> loaded =
        loadAll(
            corpus("lightning-dumps/aurora").resolve("db.sql"),
            request ->
                request
                    .input(corpus("lightning-dumps/aurora/test"))
                    .timeZone(ZoneOffset.ofHours(8)));
    assertThat(
            Stream.of("customer", "district", "history", "item", "orders", "warehouse", "stock")
                .map(name -> loaded.get(name).rowsStored()))
        .containsExactly(20L, 10L, 100L, 100L, 100L, 1L, 0L);
    assertThat(lake.table(TableIdentifier.of("db", "customer")).schema().identifierFieldNames())
        .containsOnly("c_w_id", "c_d_id", "c_id");
    assertThat(ask("customer", "SELECT c_since::VARCHAR FROM t WHERE c_id = 20"))
        .isEqualTo("2020-09-10 20:17:16");
  }

  @Test
  void quotesAndSlashesInNames() {
    assertThat(loadAll("dumpling/quote")).containsOnlyKeys("quo`te/table");
    assertThat(
            ask(
                "quo`te/table",
                "SELECT count(*), count(DISTINCT #1), min(#1 + #2), max(#1 + #2) FROM t"))
        .isEqualTo("11,11,10,10");
    assertThat(lake.table(TableIdentifier.of("db", "quo`te/table")).schema().columns())
        .extracting(NestedField::name)
        .containsExactly("quo`te/col", "a");
  }

  @Test
  void aViewIsNoTable() {
    assertThat(loadAll("dumpling/views")).isEmpty();
  }

  @Test
  void rowsWithNoDefinitionLoadAndTheScriptThatMadeThemDoesNot() {
    Path samples = corpus("dumpling/primary_key");
    assertThat(refused(ErrorCode.BAD_ROW, request(samples.resolve("pk_case_3.sql"))))
        .contains("row 1", "is an expression");
    load(request(samples.resolve("result/pk_case_3.sql")));
    assertThat(types()).isEqualTo("long long binary");
    assertThat(rows())
        .hasSize(11)
        .contains("6,4,0x000000000101000000000000000000f03f000000000000f03f")
        .filteredOn(row -> row.endsWith("NULL"))
        .hasSize(9);
  }
}
