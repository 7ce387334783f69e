package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.formats.Reading;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.load.InputFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventShapesTest {
  private static byte[] json(String text) {
    return text.replace('\'', '"').getBytes(UTF_8);
  }

  private static EventShapes.Shape shape(String lines) {
    return EventShapes.of(json(lines), 0, json(lines).length, new JsonLimits(100, 10));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          Debezium|{'after':{'id':1},'source':{'db':'d','table':'t'},'op':'c'}
          Debezium|{'id':1,'__deleted':'false'}
          Canal|{'data':[{'id':'1'}],'database':'d','isDdl':false,'table':'t','type':'INSERT'}
          Maxwell|{'database':'d','table':'t','type':'delete','ts':1,'old':{'id':1}}
          Avro's JSON|{'after':{'s.d.t.Value':{'id':1}},'source':{'db':'d'},'op':'c'}
          MongoDB|{'after':'{}','source':{'connector':'mongodb'},'op':'c'}
          MongoDB|{'_id':{},'operationType':'delete','ns':{},'documentKey':{'_id':1}}
          kcat|{'topic':'t','partition':3,'offset':10,'payload':null}
          wal2json|{'xid':5,'change':[{'kind':'insert','schema':'public','table':'t'}]}
          wal2json|{'action':'D','schema':'public','table':'t','identity':[]}
          DMS|{'data':{'id':1},'metadata':{'record-type':'data','operation':'load'}}
          GoldenGate|{'table':'S.T','op_type':'I','op_ts':'2020-01-01 00:00:00','after':{}}
          DynamoDB|{'eventID':'1','eventName':'REMOVE','dynamodb':{'Keys':{}}}
          DynamoDB|{'Records':[{'eventName':'INSERT','dynamodb':{}}]}
          Datastream|{'read_method':'mysql-cdc-binlog','source_metadata':{},'payload':{}}
          simple protocol|{'version':1,'type':'WATERMARK','commitTs':4,'buildTs':5}
          CockroachDB|{'after':null,'key':[1],'updated':'1700000000.0'}
          CloudEvent|{'specversion':'1.0','iodebeziumop':'c','data':{}}
          """)
  void eventsAreKnownByName(String name, String line) {
    assertThat(EventShapes.nameOf(json(line), 0, json(line).length))
        .get()
        .asString()
        .contains(name);
    assertThat(shape(line)).isEqualTo(EventShapes.Shape.EVENTS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'topic':'news','partition':'east','offset':3,'payload':'x'}",
        "{'action':'login','table':'t','columns':[]}",
        "{'data':{'id':1},'metadata':{'operation':'x'}}",
        "{'database':'d','type':'insert','ts':1}",
        "{'after':'lunch','updated':'today'}",
        "{'change':[1,2]}"
      })
  void rowsWithSomeOfTheirNamesAreRows(String line) {
    assertThat(EventShapes.nameOf(json(line), 0, json(line).length)).isEmpty();
    assertThat(shape(line)).isEqualTo(EventShapes.Shape.ROWS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s\n", "[\n%s\n]", "{'id':0}\n%s"})
  void aLoadRefusesEventsUnlessItIsToldThatTheyAreRows(String layout, @TempDir Path folder)
      throws IOException {
    String event = "{'before':{'id':1},'source':{'db':'d','table':'t'},'op':'d'}";
    Path file = Files.write(folder.resolve("a.json"), json(layout.formatted(event)));
    Reading reading = new Reading();
    assertThatThrownBy(() -> reading.of(file)).hasMessageContainingAll("Debezium", "sluice ingest");
    reading.format = InputFormat.JSON;
    assertThat(reading.of(file).columns()).contains("before");
  }

  @Test
  void aLaterLineCanShowWhatTheFirstDoesNot() {
    assertThat(shape("{'action':'B'}\n{'action':'I','table':'t','columns':[]}"))
        .isEqualTo(EventShapes.Shape.EVENTS);
    assertThat(shape("{'id':1}\n{'id':1,'__deleted':'true'}"))
        .isEqualTo(EventShapes.Shape.FLATTENED);
  }
}
