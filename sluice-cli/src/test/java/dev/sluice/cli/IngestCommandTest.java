package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IngestCommandTest {
  @TempDir Path folder;

  private Run piping(String input, String... arguments) {
    return Run.of(
        Map.of("SLUICE_WAREHOUSE", folder.resolve("lake").toString()),
        input.replace('\'', '"'),
        false,
        arguments);
  }

  private Run run(String... arguments) {
    return piping("", arguments);
  }

  private static String event(String table, char op, String row) {
    return "{'op':'%s','%s':%s,'source':{'db':'shop','table':'%s'}}\n"
        .formatted(op, op == 'd' ? "before" : "after", row, table);
  }

  private List<String> scan(String table) {
    return run("scan", table, "--format", "csv")
        .succeeded()
        .out()
        .lines()
        .skip(1)
        .sorted()
        .toList();
  }

  @Test
  void eachTableHasItsOwnOptionsAndEachCommitItsLine() throws IOException {
    String events =
        event("a", 'c', "{'id':1,'at':86400000,'price':'AQ=='}")
            + event("b", 'c', "{'k':'x','a=b':1}")
            + event("left", 'c', "{'id':1}")
            + event("b", 'u', "{'k':'x','a=b':1}")
            + "oops\n"
            + event("b", 'c', "{'k':'x','a=b':2}");
    String[] command =
        ("ingest|-|--source-id|s|--json|--key|id|--key|shop.b=k|--key|shop.b=\"a=b\"|--key|shop.typo=id|--schema|shop.a=at"
             + " timestamp, price decimal(5,2)"
             + "|--partition-by|shop.a=day(at)|--time-unit|at=ms|--decimal-mode|precise|--exclude-tables|*.left|--commit-rows|3"
             + "|--rate-limit|shop.a=20mb|--dead-letter|shop.bad|--format-version|3|--state-dir|"
                + folder.resolve("elsewhere"))
            .split("\\|");
    Run run = piping(events, command).succeeded();
    assertThat(run.json().toString())
        .startsWith(
            "{\"source\":\"s\",\"tables\":3,\"batches\":2,\"events\":4,\"events_skipped\":0,\"events_rejected\":1,");
    assertThat(run.err()).contains("shop.typo");
    assertThat(run.err().lines().filter(line -> line.startsWith("{")))
        .satisfiesExactly(
            first -> assertThat(first).contains("\"batch\":1,\"events\":3,"),
            second -> assertThat(second).contains("\"batch\":2,\"events\":1,"));
    assertThat(scan("shop.a")).containsExactly("1,1970-01-02T00:00:00,0.01");
    assertThat(scan("shop.b")).containsExactly("x,1", "x,2");
    assertThat(folder.resolve("elsewhere/sources")).isNotEmptyDirectory();
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      assertThat(lake.table(Lake.tableName("shop.a")).spec().isPartitioned()).isTrue();
      assertThat(lake.find(Lake.tableName("shop.left"))).isEmpty();
    }
    assertThat(piping(events, command).json().get("events").asLong()).isZero();
  }

  @Test
  void aBadEventIsARefusalThatKeepsWhatCameBefore() throws IOException {
    Run run =
        piping("id,n\n1,1\n2\n", "ingest", "-", "--table", "db.t", "--json")
            .stopped(3, ErrorCode.BAD_EVENT);
    assertThat(run.err()).contains("cannot resume");
    assertThat(run.json().at("/error/message").asText()).contains("line 3");
    assertThat(scan("db.t")).containsExactly("1,1");
  }

  @Test
  void theSummaryIsForPeople() throws IOException {
    String file = Files.writeString(folder.resolve("a.csv"), "id\n1\n1\n").toString();
    assertThat(run("ingest", file, "--table", "db.t", "--key", "id").out())
        .contains("Ingested 2 events into 1 table", "1 row, in 1 data file");
    assertThat(run("ingest", file, "--table", "db.t").out()).contains("Nothing new");
  }

  @Test
  void wrongUsageSaysWhatToWriteAndRepeatsNoPassword() throws IOException {
    run("ingest", folder.resolve("missing").toString()).stopped(2, ErrorCode.INPUT_NOT_FOUND);
    run("ingest", Files.createDirectory(folder.resolve("empty")).toString())
        .stopped(2, ErrorCode.INPUT_NOT_FOUND);
    for (String arguments :
        List.of(
            "a b",
            folder.toString(),
            "other://u:secret@h/d",
            "postgres:/u:secret@h/d",
            "- --key orders=id",
            "- --rate-limit fast",
            "- --time-unit days",
            "- --commit-rows 0",
            "- --resnapshot db.t",
            "- --schema-changes maybe")) {
      assertThat(
              run(("ingest " + arguments).split(" ")).stopped(2, ErrorCode.INVALID_ARGUMENT).err())
          .doesNotContain("secret");
    }
  }
}
