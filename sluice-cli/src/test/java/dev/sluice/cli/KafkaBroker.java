package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Certificates;
import dev.sluice.testkit.process.Scratch;
import dev.sluice.testkit.process.Servers;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/** A real broker in this process, with a plain listener, one for SASL and one for TLS. */
final class KafkaBroker {
  static final String PASSWORD = "s3cr\"et \\ $1";
  private static KafkaBroker shared;

  final String address = "127.0.0.1:" + Servers.freePort();
  final String saslAddress = "127.0.0.1:" + Servers.freePort();
  final String tlsAddress = "127.0.0.1:" + Servers.freePort();
  final Admin admin;
  private final Path folder = Scratch.newFolder("sluice-kafka");
  final Path keyStore = Certificates.forLoopback(folder, "broker", PASSWORD);
  private final Properties settings = new Properties();
  private KafkaRaftServer server;

  private KafkaBroker() throws Exception {

    String controller = "127.0.0.1:" + Servers.freePort();

    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put(
        "listeners",
        "PLAINTEXT://%s,SASL_PLAINTEXT://%s,SSL://%s,CONTROLLER://%s"
            .formatted(address, saslAddress, tlsAddress, controller));
    settings.put("ssl.keystore.location", keyStore.toString());
    settings.put("ssl.keystore.password", PASSWORD);
    settings.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put(
        "listener.name.sasl_plaintext.plain.sasl.jaas.config",
        "org.apache.kafka.common.security.plain.PlainLoginModule required user_reader=\"s3cr\\\"et"
            + " \\\\ $1\";");
    settings.put(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    settings.put("allow.everyone.if.no.acl.found", "true");
    settings.put("super.users", "User:ANONYMOUS");
    settings.put("log.dirs", folder.resolve("data").toString());
    settings.put("auto.create.topics.enable", "false");
    settings.put("log.cleaner.backoff.ms", "200");
    settings.put("log.cleaner.dedupe.buffer.size", "2097152");
    for (String one :
        List.of(
            "offsets.topic.replication.factor",
            "offsets.topic.num.partitions",
            "transaction.state.log.replication.factor",
            "transaction.state.log.min.isr",
            "transaction.state.log.num.partitions")) {
      settings.put(one, "1");
    }
    Path file = folder.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      settings.store(out, null);
    }
    String[] format = {"format", "--config", file.toString(), "--cluster-id=" + Uuid.randomUuid()};
    assertThat(StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream())))
        .isZero();
    start();
    admin = Admin.create(Map.of("bootstrap.servers", address));
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  admin.close(Duration.ZERO);
                  server.shutdown();
                  try {
                    Servers.deleteFolder(folder);
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                }));
  }

  private void start() {
    server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
  }

  private Path log(TopicPartition partition) {
    return folder.resolve("data").resolve(partition.toString()).resolve("0".repeat(20) + ".log");
  }

  long logSize(TopicPartition partition) throws IOException {
    return Files.size(log(partition));
  }

  /** As when the machine loses what it had not synced. */
  void restartWithLogCut(TopicPartition partition, long size) throws IOException {
    server.shutdown();
    server.awaitShutdown();
    try (FileChannel file = FileChannel.open(log(partition), StandardOpenOption.WRITE)) {
      file.truncate(size);
    }
    Files.delete(folder.resolve("data/.kafka_cleanshutdown"));
    Files.delete(folder.resolve("data/recovery-point-offset-checkpoint"));
    start();
  }

  static synchronized KafkaBroker shared() throws Exception {
    if (shared == null) {
      shared = new KafkaBroker();
    }
    return shared;
  }
}
