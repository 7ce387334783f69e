package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Canal's flat messages, as Canal and TiCDC write them. */
class CanalTest extends TopicFixture {
  private String key = "['id']";
  private String types = "{'id':'int(11)','v':'varchar(20)'}";
  private String more = "'id':5,'es':1700000000000,'ts':1700000000250";
  private int files;

  private String change(String type, String data, String old) {
    return json("{'data':%s,'database':'db','table':'t','isDdl':false,'old':%s,'pkNames':%s,'sql':'','type':'%s',%s,'mysqlType':%s}\n"
            .formatted(data, old, key, type, more, types))
        .replace('^', '\'');
  }

  private String insert(String data) {
    return change("INSERT", data, "null");
  }

  private static String ddl(String type, String sql) {
    return json(
        "{'data':null,'database':'db','table':'t','isDdl':true,'old':null,'sql':'%s','type':'%s'}\n"
            .formatted(sql, type));
  }

  private IngestResult events(String... lines) {
    return ingest(append("events" + files++ + ".json", String.join("", lines)));
  }

  private String manyRows(int from, int to) {
    return insert(
        IntStream.range(from, to)
            .mapToObj(id -> "{'id':'" + id + "','v':'x'}")
            .collect(Collectors.joining(",", "[", "]")));
  }

  @Test
  void appliesEachRowAndFollowsChangedKeys() {
    events(
        insert("[{'id':'1','v':'a'},{'id':'2','v':null},{'id':'3','v':'c'},{'id':'4','v':'d'}]"),
        change("UPDATE", "[{'id':'9','v':'a'},{'id':'2','v':'b'}]", "[{'id':'1'},{'v':null}]"),
        change("DELETE", "[{'id':'3','v':'c'},{'id':'4','v':'d'}]", "null"));
    assertThat(columns()).containsExactly("id int", "v string");
    assertThat(rows()).containsExactly("2,b", "9,a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "bigint(20) unsigned|18446744073709551615|decimal(20, 0)|18446744073709551615",
        "int(10) unsigned zerofill|4294967295|long|4294967295",
        "decimal(6,2)|-12.50|decimal(6, 2)|-12.50",
        "decimal|12345678901.250|string|12345678901.250",
        "double|1.0E10|double|1.0E10",
        "bit(1)|1|boolean|true",
        "year(4)|0000|int|0",
        "datetime(3)|2024-02-29 10:11:12.130|timestamp|2024-02-29T10:11:12.13",
        "timestamp|2024-02-29 10:11:12|timestamp|2024-02-29T10:11:12",
        "enum(^0^,^1^)|2|string|1",
        "set(^a^,^b^,^c^)|5|string|a,c",
        "enum|2|long|2",
        "json|[1, 2]|string|[1, 2]"
      })
  void readsValuesByTheirMySqlTypes(String source, String value, String type, String stored) {
    types = "{'v':'" + source + "','id':'int'}";
    events(insert("[{'id':'1','v':'" + value + "'}]"));
    assertThat(columns()).containsExactly("id int", "v " + type);
    assertThat(rows("db.t", "v")).singleElement().asString().startsWith(stored);
  }

  @Test
  void bytesAreCharactersAndTimestampsTakeTheGivenZone() {
    types = "{'id':'int','b':'varbinary(4)','at':'timestamp'}";
    format.timeZone(ZoneId.of("Asia/Shanghai"));
    events(insert("[{'id':'1','b':'\\u0000ÿ\\u0080A','at':'2024-01-01 08:00:00'}]"));
    Record row = list(IcebergGenerics.read(table()).build()).get(0);
    assertThat(row.getField("b")).isEqualTo(ByteBuffer.wrap(new byte[] {0, -1, -128, 65}));
    assertThat(row.getField("at")).isEqualTo(OffsetDateTime.parse("2024-01-01T00:00Z"));
  }

  @Test
  void takesTiCdcsWatermarksAndDeletesThatHaveOnlyAKey() {
    options.schemaChanges(SchemaPolicy.FAIL);
    more = "'id':0,'es':1,'ts':2,'_tidb':{'commitTs':400}";
    String rows = insert("[{'id':'1','v':'a'}]") + insert("[{'id':'2','v':'b'}]");
    types = "{'id':'int(11)'}";
    events(
        rows, change("TIDB_WATERMARK", "null", "null"), change("DELETE", "[{'id':'1'}]", "null"));
    assertThat(rows()).containsExactly("2,b");
  }

  @Test
  void whatCannotBeAppliedExactlyIsABadEvent() {
    options.deadLetter(Lake.tableName("db.bad"));
    String statement = change("UPDATE", "null", "null");
    String unpaired = change("UPDATE", "[{'id':'1','v':'a'},{'id':'5','v':'b'}]", "[{'id':'2'}]");
    String mixed = insert("[{'id':'1','v':'a'},{'id':'x','v':'b'},{'id':'2','v':'b'}]");
    more = "'_tidb':{'commitTs':400,'onlyHandleKey':true}";
    events(mixed, statement, unpaired, change("UPDATE", "[{'id':'1'}]", "[{'id':'1'}]"));
    assertThat(rows()).containsExactly("1,a", "2,b");
    assertThat(rows("db.bad", "place", "cause"))
        .satisfiesExactly(
            bad -> assertThat(bad).contains("line 1, row 2", "does not fit int"),
            bad -> assertThat(bad).contains("line 2", "binlog_format=ROW"),
            bad -> assertThat(bad).contains("line 3", "differ in length"),
            bad -> assertThat(bad).contains("line 4", "only the key"));
  }

  @Test
  void aTruncationIsAppliedAndOtherChangesWithNoEventsAreRefused() {
    String first = insert("[{'id':'1','v':'a'}]");
    events(
        first,
        ddl("TRUNCATE", "truncate t"),
        insert("[{'id':'2','v':'b'}]"),
        ddl("ALTER", "alter table t add w int default null, add key k (v)"));
    assertThat(rows()).containsExactly("2,b");
    assertThat(
            stops(ErrorCode.SNAPSHOT_NEEDED, () -> events(first, ddl("ERASE", "DROP TABLE `t`"))))
        .contains("was dropped");
    Path file = append("a.json", first + ddl("ALTER", "ALTER TABLE t ADD COLUMN n int DEFAULT 3"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("line 2", "\"n\"");
    table().updateSchema().addColumn("n", Types.IntegerType.get()).commit();
    assertThat(ingest(file).events()).isZero();
  }

  @Test
  void aRunThatStopsInsideAMessageGoesOnWithItsNextRow() throws IOException {
    key = "null";
    String line = insert("[{'id':'1','v':'a'},{'id':'2','v':'b'},{'id':'x','v':'c'}]");
    Path file = append("a.json", line);
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file))).contains("line 1, row 3");
    assertThat(rows()).containsExactly("1,a", "2,b");
    Files.writeString(file, manyRows(10, 15));
    assertThat(stops(ErrorCode.POSITION_LOST, () -> ingest(file))).contains("first 2 rows");
    Files.writeString(file, line.replace("\"x\"", "\"3\""));
    ingest(file);
    assertThat(rows()).containsExactly("1,a", "2,b", "3,c");
  }

  @Test
  void aCrashAfterABatchThatEndedInsideAMessageDoublesNothing() {
    key = "null";
    options.commitSize(new ByteSize(1000));
    Path file = append("a.json", manyRows(0, 600) + manyRows(600, 610));
    aroundCommit =
        commit -> {
          if (!rows("db.t", "id").isEmpty()) {
            throw new IllegalStateException("crash");
          }
          commit.run();
        };
    assertThatThrownBy(() -> ingest(file)).isInstanceOf(SluiceException.class);
    assertThat(rows()).hasSizeBetween(1, 599);
    aroundCommit = Runnable::run;
    ingest(file);
    assertThat(rows()).hasSize(610).doesNotHaveDuplicates();
  }

  @Test
  void withNoKeyEqualRowsOfOneBatchAreTakenAndALaterOneIsInDoubt() {
    key = "null";
    String twins = insert("[{'id':'1','v':'a'},{'id':'1','v':'a'}]");
    more = "'id':1,'es':1700000000000,'ts':1700000031000";
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(twins, insert("[{'id':'1','v':'a'}]"))))
        .contains("line 2", "may have been sent again");
    assertThat(rows()).containsExactly("1,a", "1,a");
  }

  @Test
  void withNoKeyTiCdcsResentInsertsAreSkipped() {
    key = "null";
    StringBuilder lines = new StringBuilder();
    for (int commit : new int[] {1, 2, 1, 2, 3}) {
      more = "'id':0,'es':1,'ts':2,'_tidb':{'commitTs':" + commit + "}";
      lines.append(insert("[{'id':'7','v':'same'}]"));
    }
    events(lines.toString());
    assertThat(rows()).hasSize(3);
  }

  @Test
  void anotherFormatThanTheNamedOneIsRefused() {
    format.kind(EventFormat.Kind.FLATTENED);
    assertThat(stops(ErrorCode.UNSUPPORTED, () -> events(manyRows(0, 1))))
        .contains("--format canal");
  }
}
