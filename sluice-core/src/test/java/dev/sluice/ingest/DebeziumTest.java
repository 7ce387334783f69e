package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.ErrorCode;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DebeziumTest extends TopicFixture {
  private static final String TOAST = "__debezium_unavailable_value";
  private static final String DECIMAL =
      "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2','connect.decimal.precision':'9'}";

  private int inputs;

  @BeforeEach
  void byId() {
    options.key(null, List.of("id"));
  }

  private IngestResult events(String... lines) {
    return ingest(append("events" + inputs++, String.join("", lines)));
  }

  /** An insert with its schema, of a row with an id and a column v. */
  private static String typed(String type, int id, String value) {
    String row =
        "{'type':'struct','field':'after','fields':[{'type':'int32','optional':false,'field':'id'},{%s,'field':'v'}]}"
            .formatted(type);
    return json("{'schema':{'type':'struct','fields':[%s,{'type':'string','field':'op'}]},'payload':%s}\n")
        .formatted(json(row), event('c', "null", "{'id':%d,'v':%s}".formatted(id, value)).strip());
  }

  /** Messages as a topic has them: a key and then a value. */
  private void messages(String... parts) {
    topic(
        IntStream.range(0, parts.length / 2)
            .mapToObj(i -> message(parts[2 * i], parts[2 * i + 1]))
            .toArray(Sent[]::new));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "int64|NanoTimestamp|1700000000123456700|timestamp_ns|2023-11-14T22:13:20.1234567",
        "string|ZonedTimestamp|'2023-11-14T23:13:20.1234567+01:00'|timestamptz_ns|22:13:20.1234567",
        "int64|NanoTime|3600123456700|long|3600123456700"
      })
  void tenthsOfMicrosecondsAreKeptOnFormat3AndRefusedOnFormat2(
      String base, String name, String value, String type, String stored) {
    String line = typed("'type':'%s','name':'io.debezium.time.%s'".formatted(base, name), 1, value);
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(line)))
        .contains("--format-version 3 --schema 'v " + type + "'");
    options.formatVersion(3);
    events(line);
    assertThat(columns()).containsExactly("id int", "v " + type);
    assertThat(rows("db.t", "v")).singleElement().asString().contains(stored);
  }

  private static Path sample(String name) {
    Path corpus = corpus("debezium");
    return corpus.resolve(name);
  }

  @ParameterizedTest
  @CsvSource({
    "debezium-data-schema-exclude,inventory.products",
    "debezium-postgres-data-schema-exclude,postgres_inventory.products"
  })
  void theCorpusGivesItsAnswers(String name, String table) throws IOException {
    options.commitRows(5);
    assertThat(ingest(sample(name + ".txt")).events()).isEqualTo(16);
    List<String> expected = new ArrayList<>();
    for (String line : Files.readAllLines(sample(name + ".expected.jsonl"))) {
      JsonNode row = Json.read(line.getBytes(UTF_8), JsonNode.class);
      expected.add(
          row.get("id")
              + ","
              + row.get("name").asText()
              + ","
              + row.get("description").asText()
              + ","
              + row.get("weight").asDouble());
    }
    assertThat(rows(table, "id", "name", "description", "weight")).hasSize(10).isEqualTo(expected);
  }

  private static JsonNode allTypes(String name) throws IOException {
    ObjectMapper exact =
        JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();
    return exact.readTree(sample("all-types/debezium-data-schema-" + name + ".json").toFile());
  }

  private void assertAllTypes(String timestamp) {
    assertThat(
            rows(
                "db.t",
                "id",
                "big_c",
                "decimal_c",
                "numeric_c",
                "date_c",
                "time_c",
                "datetime3_c",
                "datetime6_c",
                "blob_c",
                "timestamp_c"))
        .containsExactly(
            "1,9223372036854775807,123.4567,346,2020-07-17,18:00:22,2020-07-17T18:00:22.123,2020-07-17T18:00:22.123456,0x10,"
                + timestamp);
  }

  @ParameterizedTest
  @ValueSource(strings = {"exclude", "exclude-with-numeric-decimal"})
  void theCorpusOfAllTypesArrivesExactly(String name) throws IOException {
    JsonNode both = allTypes(name);
    options
        .table(TABLE)
        .schema(
            null,
            "id decimal(20), big_un_c decimal(20), decimal_c decimal(8,4), numeric_c decimal(6),"
                + " date_c date, time_c time, datetime3_c timestamp, datetime6_c timestamp,"
                + " timestamp_c timestamptz, blob_c binary");
    format
        .decimalMode(EventFormat.DecimalMode.PRECISE)
        .timeUnit(null, TimeUnit.MICROSECONDS)
        .timeUnit("datetime3_c", TimeUnit.MILLISECONDS);
    events(both.get("expected_snapshot") + "\n", both.get("expected_binlog") + "\n");
    assertAllTypes("2020-07-17T18:33:22Z");
    assertThat(rows("db.t", "big_un_c")).containsExactly("18446744073709551615");
  }

  /** Its schema is older than its row: it lacks columns, and calls base64 an int32. */
  @Test
  void theCorpusWithASchemaArrivesOnceItsRowAgreesWithThat() throws IOException {
    JsonNode event = allTypes("include").get("expected_snapshot");
    options.table(TABLE);
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(event + "\n"))).contains("schema does not");
    ObjectNode row = (ObjectNode) event.at("/payload/after");
    row.retain(event.at("/schema/fields/1/fields").findValuesAsText("field"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(event + "\n"))).contains("AQ==");
    row.put("id", 1).remove(List.of("big_un_c", "bit1_c"));
    events(event + "\n");
    assertAllTypes("2020-07-17T18:00:22Z");
  }

  static Stream<Arguments> encodings() {
    String time = "'name':'io.debezium.time.";
    String variable = "'type':'struct','name':'io.debezium.data.VariableScaleDecimal'";
    return Stream.of(
        Arguments.of(DECIMAL, "'/y4='", "decimal(9, 2)", "-2.10"),
        Arguments.of(DECIMAL, "1234567.89", "decimal(9, 2)", "1234567.89"),
        Arguments.of(
            variable, "{'scale':40,'value':'AQ=='}", "string", "0." + "0".repeat(39) + "1"),
        Arguments.of("'type':'double'", "'NaN'", "double", "NaN"),
        Arguments.of("'type':'float32'", "3.14", "float", "3.14"),
        Arguments.of("'type':'int64'", "9007199254740993", "long", "9007199254740993"),
        Arguments.of(
            "'type':'int64','parameters':{'__debezium.source.column.type':'BIGINT UNSIGNED'}",
            "-1",
            "decimal(20, 0)",
            "18446744073709551615"),
        Arguments.of("'type':'int32'," + time + "Date'", "-1", "date", "1969-12-31"),
        Arguments.of("'type':'int32'," + time + "Time'", "1500", "time", "00:00:01.5"),
        Arguments.of(
            "'type':'int64'," + time + "Timestamp'", "-1", "timestamp", "1969-12-31T23:59:59.999"),
        Arguments.of(
            "'type':'int64'," + time + "MicroTimestamp'",
            "1",
            "timestamp",
            "1970-01-01T00:00:00.000001"),
        Arguments.of(
            "'type':'int64'," + time + "NanoTimestamp'",
            "1000",
            "timestamp",
            "1970-01-01T00:00:00.000001"),
        Arguments.of(
            "'type':'string'," + time + "IsoTimestamp'",
            "'2025-01-02T03:04:05Z'",
            "timestamp",
            "2025-01-02T03:04:05"),
        Arguments.of(
            "'type':'string'," + time + "ZonedTimestamp'",
            "'2025-01-02T03:04:05.6+01:00'",
            "timestamptz",
            "2025-01-02T02:04:05.6Z"),
        Arguments.of(
            "'type':'string','name':'io.debezium.data.Json'",
            "'{\\'a\\': 1.10}'",
            "string",
            "{\"a\": 1.10}"),
        Arguments.of("'type':'string','default':'d'", "null", "string", "NULL"),
        Arguments.of("'type':'bytes'", "'AP8='", "binary", "0x00ff"),
        Arguments.of(
            "'type':'array','items':{" + DECIMAL + "}",
            "['AQ==',null]",
            "list<decimal(9, 2)>",
            "[0.01, null]"),
        Arguments.of(
            "'type':'map','keys':{'type':'string'},'values':{'type':'int32'}",
            "{'a':1}",
            "map<string, int>",
            "{a=1}"));
  }

  @ParameterizedTest
  @MethodSource("encodings")
  void aSchemaSaysWhatAValueMeans(String type, String written, String column, String value) {
    events(typed(type, 1, written));
    assertThat(columns()).containsExactly("id int", "v " + column);
    assertThat(rows()).containsExactly("1," + value);
  }

  @Test
  void whatIcebergCannotHoldIsNotRounded() {
    String nanos = "'type':'int64','name':'io.debezium.time.NanoTimestamp'";
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(typed(nanos, 1, "1001")))).contains("1001");
    stops(ErrorCode.BAD_EVENT, () -> events(typed(DECIMAL, 1, "0.001")));
    stops(
        ErrorCode.BAD_EVENT,
        () ->
            events(typed("'type':'int64','name':'io.debezium.time.MicroTime'", 1, "90000000000")));
    String micros = "'type':'int64','name':'io.debezium.time.MicroTimestamp'";
    String[] infinite = {
      typed(micros, 1, "9223372036825200000"), typed(micros, 2, "-9223372036832400000")
    };
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(infinite))).contains("--infinity");
    format.infinity(EventFormat.Infinity.CLAMP);
    events(infinite);
    assertThat(rows()).containsExactly("1,9999-12-31T23:59:59.999999", "2,0001-01-01T00:00:00");
  }

  @Test
  void withNoSchemaNothingIsGuessedAboutDecimalsOrUnits() {
    options.schema(null, "d decimal(9,2), at timestamp");
    String event = event('c', "null", "{'id':1,'d':'1234','at':1000}");
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(event))).contains("--decimal-mode");
    format.decimalMode(EventFormat.DecimalMode.STRING);
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(event))).contains("--time-unit");
    format.timeUnit("db.t.at", TimeUnit.MILLISECONDS);
    events(event);
    assertThat(rows()).containsExactly("1,1234.00,1970-01-01T00:00:01");
    format.decimalMode(EventFormat.DecimalMode.PRECISE);
    events(event);
    assertThat(rows()).containsExactly("1,-26588.24,1970-01-01T00:00:01");
  }

  @Test
  void whatIsNoRowIsPassedAndAnUnknownOperationIsNot() {
    String stream =
        json(
                """
                {'ts_ms':1}
                {'status':'BEGIN','id':'1','event_count':null,'data_collections':null}
                {'source':{'db':'db'},'databaseName':'db','ddl':'CREATE TABLE t','tableChanges':[]}
                {'op':'m','source':{'db':'db'},'message':{'prefix':'p'}}
                null
                {'schema':null,'payload':null}
                """)
            + event('r', "null", "{'id':1,'__op':'own','__deleted':'true'}")
            + event('r', "null", "{'id':1,'__op':'again'}");
    assertThat(stops(ErrorCode.BAD_EVENT, () -> events(stream, event('x', "null", "{'id':2}"))))
        .contains("line 9", "\"x\"");
    assertThat(rows()).containsExactly("1,again,NULL");
  }

  @Test
  void keysChangeAndStandInsNeverChooseAPartition() {
    options.partitionBy(null, "region").commitRows(1);
    events(
        event('c', "null", "{'id':1,'region':'eu'}"),
        event('c', "null", "{'id':2,'region':'eu'}"),
        event('c', "null", "{'id':3,'region':'eu'}"),
        event('u', "{'id':1,'region':'eu'}", "{'id':9,'region':'us'}"),
        event('u', "null", "{'id':2,'region':'us'}"),
        event('d', "{'id':3,'region':''}", "null"),
        "null\n");
    assertThat(rows()).containsExactly("2,us", "9,us");
  }

  @Test
  void truncationCancelsEarlierRowsOfItsTableAlone() {
    events(event('c', "null", "{'id':1}"));
    events(
        event('c', "null", "{'id':2}"),
        event("u", 'c', "null", "{'id':2}"),
        event('t', "null", "null"),
        event('c', "null", "{'id':3}"));
    assertThat(rows()).containsExactly("3");
    assertThat(rows("db.u", "id")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 100})
  void unchangedValuesComeFromTheOldRowInEveryDisguise(long commitRows) {
    options.commitRows(commitRows).schema(null, "bytes binary");
    String numbers = Arrays.toString(TOAST.getBytes(UTF_8));
    String kept =
        "'text':'%1$s','bytes':'%2$s','texts':['%1$s'],'numbers':%3$s,'hstore':{'%1$s':'%1$s'}"
            .formatted(TOAST, Base64.getEncoder().encodeToString(TOAST.getBytes(UTF_8)), numbers);
    events(
        event(
            'c',
            "null",
            "{'id':1,'n':1,'text':'long','bytes':'AQ==','texts':['a'],'numbers':[7],'hstore':{'k':'v'}}"),
        event('u', "null", "{'id':1,'n':2," + kept + "}"),
        event('d', "{'id':1}", "null"),
        "null\n",
        event('c', "null", "{'id':5,'n':3," + kept + "}"));
    assertThat(rows()).containsExactly("5,3,long,0x01,[a],[7],Record(v)");
    assertThat(
            stops(ErrorCode.BAD_EVENT, () -> events(event('c', "null", "{'id':6," + kept + "}"))))
        .contains("REPLICA IDENTITY FULL");
  }

  @Test
  void flattenedRowsAreToldFromPlainOnes() {
    events(
        json(
            "{'id':1,'v':'a','__db':'db','__table':'t','__deleted':'false'}\n"
                + "{'id':2,'v':'b','__db':'db','__table':'t','__deleted':'false'}\n"));
    events(json("{'id':1,'v':null,'__db':'db','__table':'t','__deleted':'true'}\nnull\n"));
    options.table(TABLE);
    events(
        json(
            "{'id':3,'v':'c','__op':'c'}\n{'id':2,'__op':'d'}\n{'id':3,'v':'"
                + TOAST
                + "','__op':'u'}\n"));
    assertThat(columns()).containsExactly("id long", "v string");
    assertThat(rows()).containsExactly("3,c");
  }

  @Test
  void aMessagesKeyNamesTheTablesKeyAndTheRowToDelete() {
    options.key(null, List.of());
    messages(
        "{'a':1,'b':1}", event('c', "null", "{'a':1,'b':1,'v':1}"),
        "{'schema':{},'payload':{'a':1,'b':2}}", event('c', "null", "{'a':1,'b':2,'v':2}"),
        "{'a':1,'b':1}", event('d', "null", "null"),
        "{'a':1,'b':1}", null);
    assertThat(table().schema().identifierFieldNames()).containsExactlyInAnyOrder("a", "b");
    assertThat(rows()).containsExactly("1,2,2");
    options.table(TABLE);
    format.kind(EventFormat.Kind.FLATTENED);
    messages("{'a':3,'b':3}", "{'a':3,'b':3,'v':3}", "{'a':1,'b':2}", null);
    assertThat(rows()).containsExactly("3,3,3");
  }

  @Test
  void aKeyThatIsNotTheSourcesNeedsWholeOldRows() {
    options.key(null, List.of("email"));
    messages(
        "{'id':1}",
        event('c', "null", "{'id':1,'email':'a'}"),
        "{'id':1}",
        event('u', "{'id':1,'email':'a'}", "{'id':1,'email':'b'}"));
    assertThat(
            stops(
                ErrorCode.BAD_EVENT,
                () -> messages("{'id':1}", event('d', "{'id':1,'email':''}", "null"))))
        .contains("REPLICA IDENTITY FULL");
    assertThat(rows()).containsExactly("1,b");
  }

  @Test
  void eventsGoToTheirTablesUnlessTheyAreLeftOut() {
    options.tables(List.of("public.*", "sales.*")).excludeTables(List.of("*.skipped"));
    String event =
        json("{'after':{'id':1},'op':'r','source':{'db':'shop','schema':'%s','table':'%s'}}\n");
    IngestResult result =
        events(
            event.formatted("public", "a"),
            event.formatted("sales", "a"),
            event.formatted("sales", "skipped"),
            event.formatted("other", "a"));
    assertThat(result.tables()).isEqualTo(2);
    assertThat(rows("shop.a", "id")).isEqualTo(rows("shop_sales.a", "id")).containsExactly("1");
  }

  @Test
  void aSchemaThatWidensIsFollowed() {
    events(
        typed("'type':'int32','optional':false", 1, "1"),
        typed("'type':'int64'", 2, "5000000000"),
        typed("'type':'int64'", 3, "null"));
    assertThat(rows()).containsExactly("1,1", "2,5000000000", "3,NULL");
  }
}
