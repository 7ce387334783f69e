package dev.sluice.capture.internal.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.slf4j.LoggerFactory;

/** What only Kafka's admin client can tell: the topics' ids and settings. */
final class Cluster implements AutoCloseable {
  private static final Duration DELETE_RETENTION = Duration.ofDays(1);

  private final KafkaAddress address;
  private final Admin admin;
  private final Predicate<String> own;

  /** A topic that is deleted and made again gets another id. */
  record Topic(String id, int partitions) {}

  Cluster(KafkaAddress address, ClientSettings settings, Predicate<String> own) {
    this.own = own;
    this.address = address;
    try {
      this.admin = Admin.create(settings.admin());
    } catch (KafkaException e) {
      throw settings.unusable(e);
    }
  }

  int brokers() throws InterruptedException {
    return await(admin.describeCluster().nodes()).size();
  }

  /** This reader's topics that exist now, by name. */
  Map<String, Topic> topics() throws InterruptedException {
    return describe(own);
  }

  /** Those of the wanted topics that exist now and pass the test. */
  Map<String, Topic> describe(Predicate<String> test) throws InterruptedException {
    // Asking for a topic by name tells a missing right from a missing topic, where a list does not.
    Set<String> names = new TreeSet<>(address.topics());
    if (names.removeIf(name -> name.contains("*"))) {
      await(admin.listTopics().names()).stream().filter(address.wanted()).forEach(names::add);
    }
    names.removeIf(test.negate());
    Map<String, Topic> topics = new TreeMap<>();
    for (KafkaFuture<TopicDescription> reply :
        admin.describeTopics(names).topicNameValues().values()) {
      try {
        TopicDescription topic = await(reply);
        topics.put(topic.name(), new Topic(topic.topicId().toString(), topic.partitions().size()));
      } catch (UnknownTopicOrPartitionException e) {
        LoggerFactory.getLogger(Cluster.class).debug("A topic is not there", e);
      }
    }
    return topics;
  }

  /**
   * How long the topic keeps deletes, or nothing if it is not compacted. One whose settings may not
   * be read is taken to be compacted, with Kafka's default.
   */
  Optional<Duration> deleteRetention(String topic) throws InterruptedException {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    try {
      Config config =
          requireNonNull(await(admin.describeConfigs(List.of(resource)).all()).get(resource));
      ConfigEntry policy = config.get(TopicConfig.CLEANUP_POLICY_CONFIG);
      ConfigEntry kept = config.get(TopicConfig.DELETE_RETENTION_MS_CONFIG);
      if (policy == null || !policy.value().contains(TopicConfig.CLEANUP_POLICY_COMPACT)) {
        return Optional.empty();
      }
      return Optional.of(
          kept == null ? DELETE_RETENTION : Duration.ofMillis(Long.parseLong(kept.value())));
    } catch (AuthorizationException e) {
      return Optional.of(DELETE_RETENTION);
    }
  }

  /** Whether a producer has lately ended a transaction in the partition. */
  boolean hasTransactions(TopicPartition partition) throws InterruptedException {
    try {
      return await(admin.describeProducers(List.of(partition)).partitionResult(partition))
          .activeProducers()
          .stream()
          .anyMatch(producer -> producer.coordinatorEpoch().isPresent());
    } catch (UnsupportedVersionException e) {
      return false;
    }
  }

  private static <T> T await(KafkaFuture<T> reply) throws InterruptedException {
    try {
      return reply.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException known ? known : new KafkaException(e);
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
