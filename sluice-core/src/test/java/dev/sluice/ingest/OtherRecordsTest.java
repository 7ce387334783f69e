package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records of DDL, and the envelopes of other tools. */
class OtherRecordsTest extends FileFixture {
  @BeforeEach
  void withDeadLetters() {
    options.key(null, List.of("id")).deadLetter(Lake.tableName("db.bad"));
  }

  private static String ddl(String statement) {
    return "{\"source\":{\"db\":\"db\"},\"databaseName\":\"db\",\"ddl\":\"%s\",\"tableChanges\":[]}\n"
        .formatted(statement);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"TRUNCATE TABLE `db`.`t`", "/* tool */ truncate t;", "Truncate\\ntable t"})
  void aTruncateAmongTheTablesEventsIsApplied(String statement) {
    ingest(append("a.json", event('c', "null", "{'id':1}")));
    ingest(
        append(
            "a.json",
            ddl(statement)
                + event('c', "null", "{'id':2}")
                + ddl("ALTER TABLE t COMMENT 'truncate t, drop partition p'")));
    assertThat(rows()).containsExactly("2");
  }

  @ParameterizedTest
  @CsvSource({
    "2.json, TRUNCATE t",
    "1.json, ALTER TABLE t TRUNCATE PARTITION p1",
    "1.json, alter table db.t drop partition p1"
  })
  void ddlThatCannotBeAppliedIsRefusedUnlessItsTableIsLeftOut(String file, String statement) {
    append("in/1.json", event('c', "null", "{'id':1}"));
    append("in/" + file, ddl(statement) + event("u", 'c', "null", "{'id':2}"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(folder.resolve("in"))))
        .contains(file, "db.t", "--exclude-tables");
    options.excludeTables(List.of("db.t"));
    ingest(folder.resolve("in"));
    assertThat(rows("db.u", "id")).containsExactly("2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "Canal|{'id':0,'data':[{'id':'1'}],'database':'db','es':1,'isDdl':false,'old':null,'table':'t','ts':1,'type':'DELETE'}",
        "Maxwell|{'database':'db','table':'t','type':'delete','ts':1,'xid':2,'commit':true,'data':{'id':1}}",
        "Maxwell|{'type':'database-create','database':'db','charset':'utf8','ts':1,'sql':'CREATE"
            + " DATABASE db'}"
      })
  void otherEnvelopesAreRefusedByName(String name, String line) {
    options.table(TABLE).key(null, List.of());
    Path file = append("a.json", json(line) + "\n");
    for (EventFormat.Kind kind :
        List.of(EventFormat.Kind.AUTO, EventFormat.Kind.DEBEZIUM, EventFormat.Kind.FLATTENED)) {
      format.kind(kind);
      assertThat(stops(ErrorCode.UNSUPPORTED, () -> ingest(file))).contains(name, "line 1");
    }
    assertThat(lake.find(TABLE)).isEmpty();
    assertThat(rows("db.bad", "cause")).isEmpty();
    format.kind(EventFormat.Kind.JSONL);
    assertThat(ingest(file).events()).isOne();
  }

  @Test
  void aRowWithSuchColumnsIsStillARow() {
    options.table(TABLE);
    ingest(append("a.json", json("{'id':1,'database':'db','table':'t','type':'delete','ts':1}\n")));
    assertThat(rows()).hasSize(1);
  }
}
