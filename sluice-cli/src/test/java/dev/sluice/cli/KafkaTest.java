package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class KafkaTest {
  static final String JAAS =
      "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required"
          + " username=\"reader\" password=\"${env:SECRET}\";";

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

  private TopicPartition first(String table) {
    return new TopicPartition(kafka.topic(table), 0);
  }

  private void expire(String table, long before) throws Exception {
    kafka.flush();
    kafka
        .broker
        .admin
        .deleteRecords(Map.of(first(table), RecordsToDelete.beforeOffset(before)))
        .all()
        .get();
  }

  private long end(String table) throws Exception {
    return kafka
        .broker
        .admin
        .listOffsets(Map.of(first(table), OffsetSpec.latest()))
        .partitionResult(first(table))
        .get()
        .offset();
  }

  @Test
  void goesOnFromTheLakeAndShowsThatAsAGroupsOffsets() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.put("t", 1, 2, "b");
    kafka.delete("t", 1, 1);
    kafka.ingest("--kafka-property", "group.id=watched").succeeded();
    kafka.assertSame();
    assertThat(
            kafka
                .broker
                .admin
                .listConsumerGroupOffsets("watched")
                .partitionsToOffsetAndMetadata()
                .get()
                .get(first("t"))
                .offset())
        .isEqualTo(4);
    kafka.put("t", 1, 2, "c");
    kafka.create("more", 2);
    kafka.put("more", 2, 1, "d");
    assertThat(kafka.ingest("--json").succeeded().json().get("events").asLong()).isEqualTo(2);
    kafka.assertSame();
  }

  @Test
  void takesOnlyCommittedTransactionsWhoseMarkersMayExpire() throws Exception {
    kafka.create("t", 1);
    try (KafkaProducer<String, String> producer =
        kafka.producer(Map.of("transactional.id", "connector"))) {
      producer.initTransactions();
      for (long id = 1; id <= 2; id++) {
        producer.beginTransaction();
        producer
            .send(
                kafka.message(
                    "t", 1, id, KafkaFixture.event("t", "c", null, KafkaFixture.row(id, "a"))))
            .get();
        if (id == 1) {
          producer.commitTransaction();
        } else {
          producer.abortTransaction();
        }
      }
    }
    while (end("t") < 4) {
      Thread.sleep(20);
    }
    kafka.model("t").put(1L, "a");
    kafka.ingest().succeeded();
    kafka.assertSame();
    expire("t", 4);
    kafka.put("t", 1, 3, "b");
    kafka.ingest().succeeded();
    kafka.assertSame();
  }

  @Test
  void anExpiredOffsetIsRefused() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.ingest().succeeded();
    kafka.delete("t", 1, 1);
    expire("t", 3);
    assertThat(kafka.ingest().stopped(3, ErrorCode.POSITION_LOST).err())
        .contains("from offset 1", "expired", "--source-id");
    kafka.put("t", 1, 2, "b");
    assertThat(
            kafka
                .ingest("--source-id", "anew", "--table", "shop.fresh")
                .stopped(3, ErrorCode.POSITION_LOST)
                .err())
        .contains("starts at offset 3", "--start earliest");
    assertThat(kafka.rows("fresh")).isEmpty();
    kafka.ingest("--source-id", "anew", "--table", "shop.fresh", "--start", "earliest").succeeded();
    assertThat(kafka.rows("fresh")).hasSize(1);
  }

  @Test
  void aTopicThatWasCreatedAgainIsRefused() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.ingest().succeeded();
    kafka.broker.admin.deleteTopics(List.of(kafka.topic("t"))).all().get();
    kafka.create("t", 1);
    try (KafkaProducer<String, String> producer = kafka.producer(Map.of())) {
      for (long id = 2; id <= 4; id++) {
        producer
            .send(
                kafka.message(
                    "t", 1, id, KafkaFixture.event("t", "c", null, KafkaFixture.row(id, "b"))))
            .get();
      }
    }
    assertThat(kafka.ingest().stopped(3, ErrorCode.POSITION_LOST).err()).contains("created again");
    assertThat(kafka.rows("t")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void aLogThatLostItsEndIsRefusedThoughItGrowsAgain(int later) throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "kept");
    kafka.flush();
    long kept = kafka.broker.logSize(first("t"));
    kafka.put("t", 1, 2, "lost");
    kafka.ingest().succeeded();
    kafka.broker.restartWithLogCut(first("t"), kept);
    try (KafkaProducer<String, String> producer = kafka.producer(Map.of())) {
      for (long id = 0; id < later; id++) {
        producer
            .send(
                kafka.message(
                    "t", 1, id, KafkaFixture.event("t", "c", null, KafkaFixture.row(id, "new"))))
            .get();
      }
    }
    assertThat(kafka.ingest().stopped(3, ErrorCode.POSITION_LOST).err()).contains("was truncated");
    kafka.assertSame();
  }

  @Test
  void aTruncateIsAppliedOnlyWhereItHasAnOrder() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.truncate("t");
    kafka.put("t", 1, 2, "b");
    kafka.ingest().succeeded();
    kafka.assertSame();
    kafka.create("wide", 2);
    kafka.put("wide", 2, 0, "a");
    kafka.truncate("wide");
    assertThat(
            kafka.ingest("--dead-letter", "shop.bad").stopped(3, ErrorCode.SNAPSHOT_NEEDED).err())
        .contains("wide, partition 0, offset 1", "one partition");
    assertThat(kafka.rows("wide")).hasSize(1);
    kafka.ingest("--exclude-tables", "shop.wide").succeeded();
  }

  @Test
  void aBadEventStopsTheRunOrIsKept() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.send(kafka.message("t", 1, 2, "{not JSON"));
    kafka.put("t", 1, 3, "b");
    assertThat(kafka.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
        .contains("partition 0, offset 1");
    assertThat(kafka.rows("t")).hasSize(1);
    kafka.ingest("--dead-letter", "shop.bad").succeeded();
    kafka.assertSame();
    assertThat(kafka.rows("bad")).hasSize(1);
  }

  @Test
  void keysThatMoveToNewPartitionsKeepTheirOrder() throws Exception {
    kafka.create("t", 1);
    kafka.ingest().succeeded();
    kafka
        .broker
        .admin
        .createPartitions(Map.of(kafka.topic("t"), NewPartitions.increaseTo(2)))
        .all()
        .get();
    kafka.ingest().succeeded();
    // The producer has yet to learn of the new partition.
    LongStream.range(0, 20_000).forEach(id -> kafka.put("t", 1, id, "old"));
    LongStream.range(19_000, 20_000).forEach(id -> kafka.put("t", 2, id, "new"));
    kafka.ingest("--kafka-property", "max.partition.fetch.bytes=1").succeeded();
    kafka.assertSame();
  }

  @Test
  void followingFindsNewTopicsAndPartitions() throws Exception {
    try (Child sluice =
        kafka.start(
            "--follow",
            "--commit-interval",
            "100ms",
            "--kafka-property",
            "metadata.max.age.ms=200")) {
      sluice.await("the note", () -> sluice.output().contains("Waiting for the topic"));
      kafka.create("t", 1);
      kafka.put("t", 1, 1, "a");
      sluice.await("the topic", kafka::isSame);
      kafka
          .broker
          .admin
          .createPartitions(Map.of(kafka.topic("t"), NewPartitions.increaseTo(2)))
          .all()
          .get();
      kafka.put("t", 2, 3, "b");
      kafka.delete("t", 2, 1);
      sluice.await("the partition", kafka::isSame);
      assertThat(sluice.stop()).as(sluice.output()).isZero();
    }
  }

  @Test
  void readsOverTlsOnlyFromABrokerThatItTrusts() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.uri =
        "kafka://%s/%s?security.protocol=SSL".formatted(kafka.broker.tlsAddress, kafka.topic("t"));
    kafka.ingest().stopped(3, ErrorCode.SOURCE_REFUSED);
    kafka.environment.put("SECRET", KafkaBroker.PASSWORD);
    kafka
        .ingest(
            "--kafka-property",
            "ssl.truststore.location=" + kafka.broker.keyStore,
            "--kafka-property",
            "ssl.truststore.password=${env:SECRET}")
        .succeeded();
    kafka.assertSame();
  }

  @Test
  void logsInWithSaslAndKeepsTheSecret() throws Exception {
    kafka.create("t", 1);
    kafka.put("t", 1, 1, "a");
    kafka.uri =
        "kafka://%s/%s?security.protocol=SASL_PLAINTEXT&sasl.mechanism=PLAIN"
            .formatted(kafka.broker.saslAddress, kafka.topic("t"));
    kafka.ingest("--kafka-property", JAAS).stopped(2, ErrorCode.INVALID_ARGUMENT);
    kafka
        .ingest("--kafka-property", JAAS.replace("${env:SECRET}", "s3cr"))
        .stopped(2, ErrorCode.INVALID_ARGUMENT);
    kafka.environment.put("SECRET", "s3cr is wrong");
    kafka.ingest("--kafka-property", JAAS).stopped(3, ErrorCode.SOURCE_REFUSED);
    kafka.environment.put("SECRET", "Module required s3cr");
    kafka
        .ingest("--kafka-property", "sasl.jaas.config=${env:SECRET}", "--verbose")
        .stopped(2, ErrorCode.INVALID_ARGUMENT);
    kafka.environment.put("SECRET", KafkaBroker.PASSWORD);
    kafka.ingest("--kafka-property", JAAS).succeeded();
    kafka.assertSame();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(new String(Files.readAllBytes(file), ISO_8859_1))
            .as(file.toString())
            .doesNotContain("s3cr");
      }
    }
  }

  @Test
  void mistakesAreNamed() throws Exception {
    assertThat(kafka.ingest().stopped(2, ErrorCode.INPUT_NOT_FOUND).err()).contains("has no topic");
    for (String property :
        List.of(
            "isolation.level=read_uncommitted",
            "sasl.mechansim=PLAIN",
            "ssl.key.password=s3cr",
            "fetch.max.bytes=many")) {
      assertThat(
              kafka
                  .ingest("--kafka-property", property)
                  .stopped(2, ErrorCode.INVALID_ARGUMENT)
                  .err())
          .contains(property.substring(0, property.indexOf('=')));
    }
    kafka.uri = "kafka://me:s3cr@" + kafka.broker.address + "/t";
    kafka.ingest().stopped(2, ErrorCode.INVALID_ARGUMENT);
  }

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("sluice.seeds", 1));
  }

  /** A seed fixes the events, though not the timing. The table with no key would show a double. */
  @ParameterizedTest
  @MethodSource("seeds")
  void theLakeEndsEqualToTheModelThroughKills(long seed) throws Exception {
    Random random = new Random(seed);
    kafka.create("wide", 4);
    kafka.create("narrow", 1);
    kafka.create("journal", 3);
    long serial = 0;
    for (int round = 0; round < 3; round++) {
      for (int i = 0; i < 4000; i++) {
        write(random, serial++);
      }
      int journalled = kafka.rows("journal").size();
      try (Child sluice =
          kafka.start(
              "--follow", "--commit-rows", "300", "--format-version", seed % 2 == 0 ? "2" : "3")) {
        sluice.await("a commit", () -> kafka.rows("journal").size() > journalled);
        Thread.sleep(random.nextInt(700));
        assertThat(sluice.isAlive()).as(sluice.output()).isTrue();
      }
    }
    kafka.ingest().succeeded();
    kafka.assertSame();
  }

  private void write(Random random, long serial) {
    String table = random.nextInt(3) == 0 ? "narrow" : "wide";
    int partitions = table.equals("wide") ? 4 : 1;
    long id = random.nextInt(500);
    int choice = random.nextInt(1000);
    if (choice == 0) {
      kafka.truncate("narrow");
    } else if (choice < 250) {
      kafka.append("journal", 3, serial, "entry");
    } else if (choice < 700 || !kafka.model(table).containsKey(id)) {
      kafka.put(table, partitions, id, "note " + serial);
    } else {
      String note = kafka.model(table).get(id);
      kafka.delete(table, partitions, id);
      if (choice < 850) {
        kafka.put(table, partitions, random.nextInt(500), note);
      }
    }
  }
}
