package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

/** Maxwell's messages, as its daemon and TiCDC write them. */
class MaxwellTest extends TopicFixture {
  private static String change(String type, String rest) {
    return "{'database':'db','table':'t','type':'%s','ts':1700000000,%s}".formatted(type, rest);
  }

  private static String lines(String... events) {
    return json(String.join("\n", events) + "\n");
  }

  @Test
  void takesItsKeyFromTheMessagesAndFollowsChangedKeys() {
    String key = "{'database':'db','table':'t','pk.id':1}";
    topic(
        message(key, change("insert", "'data':{'ID':1,'v':'a'}")),
        message(key, change("insert", "'data':{'ID':2,'v':'b'}")),
        message(key, change("insert", "'data':{'ID':3,'v':'c'}")),
        message(key, change("update", "'data':{'ID':4,'v':'z'},'old':{'v':'a','ID':1}")),
        message(key, change("delete", "'data':{'ID':2,'v':'b'}")));
    assertThat(columns()).containsExactly("ID long", "v string");
    assertThat(rows()).containsExactly("3,c", "4,z");
  }

  @Test
  void takesTiCdcsBatchesInWhichADeletedRowIsOld() {
    options.key(null, List.of("id"));
    String version = "\0\0\0\0\0\0\0\1";
    topic(
        message(
            version,
            change("insert", "'data':{'id':1,'v':'a'}")
                + change("insert", "'data':{'id':2,'v':'b'}")
                + change("delete", "'old':{'id':1,'v':'a'}")),
        message(
            "{'ts':1}", change("add column", "'old':{},'def':{},'sql':'ALTER TABLE t ADD w int'")));
    assertThat(rows()).containsExactly("2,b");
  }

  @Test
  void anUpdateOfAMinimalBinlogDoesNotClearColumns() {
    String key = "'primary_key_columns':['id'],";
    Path file =
        append(
            "a.json",
            lines(
                change("insert", key + "'data':{'id':1,'v':'a','w':'b'}"),
                change("update", key + "'data':{'id':1,'v':'c'}")));
    for (int run = 0; run < 2; run++) {
      assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file))).contains("binlog_row_image");
    }
    assertThat(rows()).containsExactly("1,a,b");
  }

  @Test
  void withNoKeyResentInsertsAreSkippedAndASecondBootstrapIsRefused() {
    String bootstrap =
        lines(
            change("bootstrap-start", "'data':{}"),
            change("bootstrap-insert", "'data':{'v':'old'}"),
            change("bootstrap-insert", "'data':{'v':'old'}"),
            change("bootstrap-complete", "'data':{}"));
    Path file = append("a.json", bootstrap + bootstrap);
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("line 6");
    assertThat(rows()).containsExactly("old", "old");

    table().newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    String transaction =
        lines(
            change("insert", "'xid':8,'xoffset':0,'data':{'v':'new'}"),
            change("insert", "'xid':8,'commit':true,'data':{'v':'new'}"));
    ingest(append("a.json", transaction + transaction));
    assertThat(rows()).containsExactly("new", "new", "old", "old");
  }
}
