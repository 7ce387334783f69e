package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a run may do with events whose forerunners an earlier run has dealt with. */
class RoutingTest extends FileFixture {
  @BeforeEach
  void nameTheKey() {
    options.key(null, List.of("id"));
  }

  @Test
  void rowsDoNotGoOnIntoAnotherTable() {
    options.table(TABLE);
    Path file = append("rows.csv", "id,v\n1,a\n");
    ingest(file);
    append("rows.csv", "2,b\n");
    options.table(Lake.tableName("db.other"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file)))
        .contains("db.t", "db.other", "--source-id");
    options.sourceId("again");
    ingest(file);
    assertThat(rows("db.other", "id")).containsExactly("1", "2");
  }

  @Test
  void aTableThatWasLeftOutDoesNotStartHalfWay() {
    options.tables(List.of("db.t"));
    Path file =
        append("events.json", event('c', null, "{'id':1}") + event("b", 'c', null, "{'id':1}"));
    ingest(file);
    options.tables(List.of("db.*"));
    append("events.json", event("c", 'c', null, "{'id':1}") + event("b", 'c', null, "{'id':2}"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("left out", "db.b");
    assertThat(rows("db.b", "id")).isEmpty();
    assertThat(rows("db.c", "id")).containsExactly("1");
  }

  @Test
  void aMergedTableIsNotTruncatedAfterARestart() {
    options.table(TABLE);
    Path file =
        append(
            "events.json", event("a", 'c', null, "{'id':1}") + event("b", 'c', null, "{'id':2}"));
    ingest(file);
    append("events.json", event("a", 't', null, null));
    options.deadLetter(Lake.tableName("db.bad"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("merges");
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void aNewFileDoesNotOvertakeAnUnfinishedLine() {
    options.table(TABLE);
    Path drops = append("drops/1.jsonl", json("{'id':2,'v':'a'}\n{'id':1,'v':'ol")).getParent();
    append("drops/2.jsonl", json("{'id':1,'v':'new'}\n"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(drops))).contains("1.jsonl", "2.jsonl");
    append("drops/1.jsonl", json("d'}\n"));
    ingest(drops);
    assertThat(rows()).containsExactly("1,new", "2,a");
  }

  @Test
  void aPlaceholderInWhatSeemedPlainRowsIsNotStored() {
    options.table(TABLE);
    Path file =
        append(
            "rows.json",
            json("{'id':1,'v':'large'}\n{'id':1,'v':'__debezium_unavailable_value'}\n"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
        .contains("line 2", "--format flattened");
    format.kind(EventFormat.Kind.FLATTENED);
    assertThat(ingest(file).events()).isOne();
    assertThat(rows()).containsExactly("1,large");
  }
}
