package dev.sluice.cli;

import static dev.sluice.cli.KafkaFixture.event;
import static dev.sluice.cli.KafkaFixture.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.kafka.FakeRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a real broker does to a topic over time, and what a connector may put there. */
@Tag("slow")
@Timeout(180)
class KafkaHazardsTest {
  private static final String SAME = "__debezium_unavailable_value";
  private static final String[] DEAD_LETTERS = {"--dead-letter", "shop.bad"};

  @TempDir Path folder;
  private KafkaFixture kafka;

  @BeforeEach
  void open() throws Exception {
    kafka = new KafkaFixture(folder);
  }

  @AfterEach
  void close() {
    kafka.close();
  }

  private void update(long id, String note) {
    kafka.send(kafka.message("t", 1, id, event("t", "u", null, row(id, note))));
  }

  private List<String> places() {
    return kafka.rows("bad").stream().map(row -> row.getField("place").toString()).toList();
  }

  private void configure(Map<String, String> settings) throws Exception {
    List<AlterConfigOp> changes =
        settings.entrySet().stream()
            .map(each -> new ConfigEntry(each.getKey(), each.getValue()))
            .map(entry -> new AlterConfigOp(entry, AlterConfigOp.OpType.SET))
            .toList();
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, kafka.topic("t"));
    kafka.broker.admin.incrementalAlterConfigs(Map.of(topic, changes)).all().get();
  }

  /** Writes to another row until the broker has compacted an offset away. */
  private void compactAway(long offset, Duration deleteRetention) throws Exception {
    configure(
        Map.of(
            "cleanup.policy", "compact",
            "segment.ms", "50",
            "min.cleanable.dirty.ratio", "0",
            "delete.retention.ms", Long.toString(deleteRetention.toMillis())));
    TopicPartition partition = new TopicPartition(kafka.topic("t"), 0);
    try (KafkaConsumer<String, String> reader =
        new KafkaConsumer<>(
            Map.of("bootstrap.servers", kafka.broker.address, "fetch.max.wait.ms", 50),
            new StringDeserializer(),
            new StringDeserializer())) {
      reader.assign(List.of(partition));
      List<ConsumerRecord<String, String>> found = List.of();
      while (found.isEmpty() || found.get(0).offset() == offset) {
        kafka.put("t", 1, 99, "filler");
        kafka.flush();
        Thread.sleep(100);
        reader.seek(partition, offset);
        found = reader.poll(Duration.ofSeconds(5)).records(partition);
      }
    }
  }

  @Test
  void aCompactedTopicThatHasDroppedAnUnreadDeleteIsRefused() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.ingest().succeeded();
    kafka.delete("t", 1, 1);
    compactAway(2, Duration.ofMillis(1));
    assertThat(kafka.ingest().stopped(3, ErrorCode.POSITION_LOST).err())
        .contains("delete.retention.ms", "--source-id");
    kafka.ingest("--source-id", "anew", "--table", "shop.fresh").succeeded();
    assertThat(kafka.rows("fresh")).extracting(row -> row.getField("id")).containsExactly(99L);
  }

  @Test
  void withinItsRetentionATombstoneDeletesAndNoReplacedValueIsBroughtBack() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.put("t", 1, 2, "old");
    kafka.ingest().succeeded();
    kafka.delete("t", 1, 1);
    update(2, "new");
    update(2, SAME);
    compactAway(4, Duration.ofDays(1));
    assertThat(kafka.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
        .contains("offset 5", "compacted");
    kafka.ingest(DEAD_LETTERS).succeeded();
    kafka.assertSame();
  }

  @Test
  void theEndsOfTransactionsAreNotTakenForCompaction() throws Exception {
    kafka.create("t", 1);
    configure(Map.of("cleanup.policy", "compact", "delete.retention.ms", "1"));
    kafka.put("t", 1, 1, "long");
    kafka.ingest().succeeded();
    try (KafkaProducer<String, String> producer =
        kafka.producer(Map.of("transactional.id", "compacted"))) {
      producer.initTransactions();
      for (int transaction = 0; transaction < 2; transaction++) {
        producer.beginTransaction();
        producer.send(kafka.message("t", 1, 1, event("t", "u", null, row(1, SAME)))).get();
        producer.commitTransaction();
      }
    }
    kafka.ingest().succeeded();
    kafka.assertSame();
  }

  @Test
  void aMessagesKeyTellsWhichRowAnUnreadableOrLongValueWasFor() throws Exception {
    kafka.create("t", 1);
    LongStream.rangeClosed(1, 3).forEach(id -> kafka.put("t", 1, id, "old"));
    kafka.send(kafka.message("t", 1, 1, "damaged"));
    update(2, "x".repeat(20_000));
    kafka.ingest("--dead-letter", "shop.bad", "--max-row-size", "10k").succeeded();
    LongStream.rangeClosed(1, 3).forEach(id -> update(id, SAME));
    kafka.ingest(DEAD_LETTERS).succeeded();
    assertThat(places())
        .map(place -> place.substring(place.indexOf("offset")))
        .containsExactlyInAnyOrder(
            "offset 3", "offset 4, key \"{\"id\":2}\"", "offset 5", "offset 6");
  }

  @Test
  void anotherListOfBrokersDoesNotDoubleATableWithNoKey() throws Exception {
    kafka.create("log", 2);
    kafka.append("log", 2, 1, "a");
    kafka.ingest().succeeded();
    kafka.append("log", 2, 2, "b");
    kafka.uri = kafka.uri.replace("127.0.0.1", "localhost");
    String earlier = "kafka://" + kafka.broker.address;
    assertThat(kafka.ingest().stopped(3, ErrorCode.ALREADY_LOADED).err())
        .contains("--source-id '" + earlier + "'");
    kafka.ingest("--source-id", earlier).succeeded();
    kafka.assertSame();
  }

  private void log(int partition, String op, int pos) {
    String source = "\"file\":\"b.1\",\"pos\":%d,\"row\":0,\"db\"".formatted(pos);
    String value = event("log", op, null, row(1, "equal")).replace("\"db\"", source);
    kafka.send(new ProducerRecord<>(kafka.topic("log"), partition, null, value));
  }

  @Test
  void aResentInsertAndANewSnapshotAreKnownInAnyPartition() throws Exception {
    kafka.create("log", 2);
    log(0, "r", 4);
    log(0, "c", 10);
    log(1, "r", 4);
    kafka.ingest().succeeded();
    log(1, "c", 10);
    log(1, "c", 20);
    kafka.ingest().succeeded();
    assertThat(kafka.rows("log")).hasSize(4);
    log(0, "r", 30);
    kafka.ingest(DEAD_LETTERS).stopped(3, ErrorCode.SNAPSHOT_NEEDED);
    assertThat(kafka.rows("log")).hasSize(4);
  }

  private void copy(int partition, int lsn, long seconds) {
    String source = "\"sequence\":\"[\\\"1\\\"]\",\"lsn\":%d,\"db\"".formatted(lsn);
    String value =
        event("log", "c", null, row(1, "equal"))
            .replace("\"db\"", source)
            .replace("\"ts_ms\":1", "\"ts_us\":" + seconds * 1_000_000);
    kafka.send(new ProducerRecord<>(kafka.topic("log"), partition, null, value));
  }

  /** A connector that has to wait sends the equal rows of one page of a COPY seconds apart. */
  @Test
  void anEqualRowInAnotherPartitionIsSkippedOnlyIfItGoesBackThere() throws Exception {
    kafka.create("log", 2);
    copy(0, 10, 1);
    copy(0, 20, 1);
    copy(0, 10, 60);
    kafka.ingest().succeeded();
    assertThat(kafka.rows("log")).hasSize(2);
    copy(1, 20, 5);
    assertThat(kafka.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
        .contains("partition 1", "sent again");
  }

  @Test
  void valuesForARegistryAndATruncateInAnotherTopicAreNoDeadLetters() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.create("ddl", 1);
    kafka.ingest().succeeded();
    kafka.send(
        kafka.message("ddl", 1, 0, "{\"source\":{\"db\":\"shop\"},\"ddl\":\"TRUNCATE TABLE t\"}"));
    assertThat(kafka.ingest(DEAD_LETTERS).stopped(3, ErrorCode.SNAPSHOT_NEEDED).err())
        .contains("shop.t");
    kafka.uri = kafka.uri.replace("*", "t");
    kafka.send(kafka.message("t", 1, 2, "\0\0\0\0\1\2a"));
    assertThat(kafka.ingest(DEAD_LETTERS).stopped(3, ErrorCode.UNSUPPORTED).err())
        .contains("offset 1", "Avro", "--schema-registry");
    assertThat(places()).isEmpty();
  }

  @Test
  void canalsRowsAndAvroComeThroughABroker() throws Exception {
    kafka.create("t", 1);
    String canal =
        "{'database':'shop','table':'t','isDdl':false,'type':'INSERT','pkNames':['id'],"
            + "'mysqlType':{'id':'bigint','note':'text'},'data':[{'id':'1','note':'a'},"
            + "{'id':'x','note':'b'},{'id':'3','note':'c'}]}";
    kafka.send(kafka.message("t", 1, 1, canal.replace('\'', '"')));
    assertThat(kafka.ingest().stopped(3, ErrorCode.BAD_EVENT).err()).contains("offset 0, row 2");
    try (FakeRegistry registry = new FakeRegistry()) {
      String schema =
          "{'type':'record','name':'V','fields':[{'name':'id','type':'long'},"
              + "{'name':'note','type':'string'},{'name':'__deleted','type':'boolean'},"
              + "{'name':'__db','type':'string'},{'name':'__table','type':'string'}]}";
      String header = new String(registry.register(schema.replace('\'', '"')), UTF_8);
      kafka.send(kafka.message("t", 1, 2, header + "\4\2d\0\10shop\2t"));
      kafka.environment.put("SLUICE_SCHEMA_REGISTRY_USER", "u");
      kafka.ingest("--schema-registry", registry.url(), "--dead-letter", "shop.bad").succeeded();
      assertThat(registry.authorizations()).containsExactly("Basic dTo=");
    }
    kafka.model("t").putAll(Map.of(1L, "a", 2L, "d", 3L, "c"));
    kafka.assertSame();
  }

  /** Growing from 2 to 3 also moves keys between the old partitions. */
  @ParameterizedTest
  @CsvSource({"4, false", "3, false", "3, true"})
  void keysKeepTheirOrderThoughTheTopicGrewUnseen(int grown, boolean begun) throws Exception {
    kafka.create("t", 2);
    if (begun) {
      kafka.ingest().succeeded();
    }
    LongStream.range(0, 3000).forEach(id -> kafka.put("t", 2, id, "old"));
    kafka.flush();
    kafka
        .broker
        .admin
        .createPartitions(Map.of(kafka.topic("t"), NewPartitions.increaseTo(grown)))
        .all()
        .get();
    LongStream.range(2006, 3000).forEach(id -> kafka.put("t", grown, id, "new"));
    kafka.ingest().succeeded();
    kafka.assertSame();
  }

  private void putAt(int partition, long time, long id) {
    kafka.model("t").put(id, "a");
    String value = event("t", "c", null, row(id, "a"));
    kafka.send(
        new ProducerRecord<>(kafka.topic("t"), partition, time, "{\"id\":" + id + "}", value));
  }

  @Test
  void unevenGrowthThatOnePartitionWasReadPastIsRefused() throws Exception {
    long now = System.currentTimeMillis();
    kafka.create("t", 2);
    putAt(0, now, 1);
    kafka.ingest().succeeded();
    kafka
        .broker
        .admin
        .createPartitions(Map.of(kafka.topic("t"), NewPartitions.increaseTo(3)))
        .all()
        .get();
    putAt(1, now - 2, 2);
    putAt(2, now - 1, 3);
    assertThat(kafka.ingest().stopped(3, ErrorCode.POSITION_LOST).err())
        .contains("from 2 partitions to 3", "--source-id");
    kafka.ingest("--source-id", "anew", "--table", "shop.fresh").succeeded();
    assertThat(kafka.rows("fresh")).hasSize(3);
  }

  @Test
  void aGapIsTakenForCompactionUntilTheTopicsSettingsMayBeRead() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "long");
    allow(AclOperation.READ);
    kafka.uri =
        "kafka://%s/%s?security.protocol=SASL_PLAINTEXT&sasl.mechanism=PLAIN"
            .formatted(kafka.broker.saslAddress, kafka.topic("t"));
    kafka.environment.put("SECRET", KafkaBroker.PASSWORD);
    String[] blind = {"--kafka-property", KafkaTest.JAAS, "--source-id", "a", "--table", "shop.a"};
    String[] seeing = {"--kafka-property", KafkaTest.JAAS};
    kafka.ingest(blind).succeeded();
    kafka.ingest(seeing).succeeded();
    try (KafkaProducer<String, String> producer =
        kafka.producer(Map.of("transactional.id", "aborted"))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(kafka.message("t", 1, 1, "aborted")).get();
      producer.abortTransaction();
      // Each transaction's first message waits until the one before has ended in the partition.
      producer.beginTransaction();
      producer.send(kafka.message("t", 1, 1, event("t", "u", null, row(1, SAME)))).get();
      producer.commitTransaction();
      producer.beginTransaction();
      producer.send(kafka.message("t", 1, 1, "aborted")).get();
      producer.abortTransaction();
    }
    assertThat(kafka.ingest(blind).stopped(3, ErrorCode.BAD_EVENT).err()).contains("compacted");
    allow(AclOperation.DESCRIBE_CONFIGS);
    kafka.ingest(seeing).succeeded();
    kafka.assertSame();
  }

  /** A topic that has a rule allows the SASL user only what its rules name. */
  private void allow(AclOperation operation) throws Exception {
    AclBinding rule =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, kafka.topic("t"), PatternType.LITERAL),
            new AccessControlEntry("User:reader", "*", operation, AclPermissionType.ALLOW));
    kafka.broker.admin.createAcls(List.of(rule)).all().get();
    while (kafka.broker.admin.describeAcls(rule.toFilter()).values().get().isEmpty()) {
      Thread.sleep(20);
    }
  }
}
