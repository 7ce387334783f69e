package dev.sluice.capture.internal.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/**
 * Keeps a key's events in order across the moments at which its topic may have gained partitions,
 * which moves keys. A barrier is such a moment, as an offset in each partition. None is read past
 * it until all have reached it.
 */
final class Barriers {
  /** The doublings of a millisecond that make about a week. */
  private static final int DOUBLINGS = 29;

  private final Consumer<byte[], byte[]> consumer;
  private final Map<String, NavigableMap<Long, Map<TopicPartition, Long>>> byTopic =
      new HashMap<>();

  Barriers(Consumer<byte[], byte[]> consumer) {
    this.consumer = consumer;
  }

  /**
   * Adds those of a topic whose past is not known. Partitions are added at the end, so each that
   * was first written before all later ones may have been the first of a lot.
   */
  void addForUnread(List<TopicPartition> partitions) {
    if (partitions.size() < 2) {
      return;
    }
    Map<TopicPartition, OffsetAndTimestamp> first = at(partitions, 0);
    long earliest = Long.MAX_VALUE;
    for (int number = partitions.size() - 1; number > 0; number--) {
      OffsetAndTimestamp message = first.get(partitions.get(number));
      if (message != null && message.timestamp() < earliest) {
        earliest = message.timestamp();
        if (consumer.position(partitions.get(number)) <= message.offset()) {
          add(partitions, earliest);
        }
      }
    }
  }

  /**
   * Adds those for growth that has moved keys among the old partitions. The producer changed over
   * at some time before its first message to a new one, so they lie ever further back from that.
   *
   * @return false if one old partition has been read past that message, and another not up to it
   */
  boolean addForGrowth(List<TopicPartition> old, List<TopicPartition> added) {
    OptionalLong grown =
        at(added, 0).values().stream()
            .filter(Objects::nonNull)
            .mapToLong(OffsetAndTimestamp::timestamp)
            .min();
    if (grown.isEmpty()) {
      return true;
    }
    Map<TopicPartition, Long> offsets = add(old, grown.getAsLong());
    if (isReached(offsets)) {
      return true;
    }
    for (int doubling = 0; doubling <= DOUBLINGS; doubling++) {
      add(old, Math.max(0, grown.getAsLong() - (1L << doubling)));
    }
    return old.stream()
        .allMatch(partition -> consumer.position(partition) <= offsets.getOrDefault(partition, 0L));
  }

  /** A partition with no message from this time on has null. */
  private Map<TopicPartition, OffsetAndTimestamp> at(List<TopicPartition> partitions, long time) {
    return consumer.offsetsForTimes(
        partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> time)));
  }

  private Map<TopicPartition, Long> add(List<TopicPartition> partitions, long time) {
    Map<TopicPartition, Long> offsets = new HashMap<>(consumer.endOffsets(partitions));
    at(partitions, time)
        .forEach(
            (partition, message) -> {
              if (message != null) {
                offsets.put(partition, message.offset());
              }
            });
    if (!isReached(offsets)) {
      byTopic
          .computeIfAbsent(partitions.get(0).topic(), topic -> new TreeMap<>())
          .put(time, offsets);
    }
    return offsets;
  }

  private boolean isReached(Map<TopicPartition, Long> offsets) {
    return offsets.entrySet().stream()
        .allMatch(offset -> consumer.position(offset.getKey()) >= offset.getValue());
  }

  /** The first offset of the partition that may not be read yet. */
  long limit(TopicPartition partition) {
    NavigableMap<Long, Map<TopicPartition, Long>> barriers = byTopic.get(partition.topic());
    return barriers == null
        ? Long.MAX_VALUE
        : barriers.firstEntry().getValue().getOrDefault(partition, Long.MAX_VALUE);
  }

  /** Lifts the barriers that all partitions have reached. */
  void lift() {
    for (NavigableMap<Long, Map<TopicPartition, Long>> barriers : byTopic.values()) {
      while (!barriers.isEmpty() && isReached(barriers.firstEntry().getValue())) {
        consumer.resume(barriers.pollFirstEntry().getValue().keySet());
      }
    }
    byTopic.values().removeIf(Map::isEmpty);
  }

  void forget(Set<String> topics) {
    byTopic.keySet().removeAll(topics);
  }
}
