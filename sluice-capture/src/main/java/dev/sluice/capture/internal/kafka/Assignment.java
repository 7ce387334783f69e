package dev.sluice.capture.internal.kafka;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TopicDecoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Which partitions are read, and from where. A partition is a lane, in which a message's position
 * is its offset and its leader's epoch. With the epoch, a broker tells if its log was cut and has
 * grown again.
 */
final class Assignment implements TopicDecoder.Topics {
  static final int NO_EPOCH = -1;
  private static final int FORMAT = 2;

  final TopicDecoder<TopicReader.Fetched> decoder;
  final Gaps gaps;
  final Barriers barriers;

  private final Ingestion ingestion;
  private final boolean startsAtEarliest;
  private final Consumer<byte[], byte[]> consumer;

  /** The topics that any run has read, with as many partitions as it had begun. */
  private final Map<String, Cluster.Topic> begun = new TreeMap<>();

  private final Map<TopicPartition, String> lanes = new HashMap<>();

  private final Map<String, Gate> gates = new HashMap<>();

  /** Where to go on from. A broker that lags can make a topic seem gone, and then it comes back. */
  private final Map<String, Position> resting;

  private Map<String, Cluster.Topic> existing = Map.of();

  /** The offsets that a topic's partitions must reach before it is read as it has grown. */
  private record Gate(Cluster.Topic topic, Map<TopicPartition, Long> offsets) {}

  /** What is stored beside the positions. Format 1 has only the topics. */
  record State(
      int format,
      Map<String, Cluster.Topic> topics,
      @Nullable Map<String, Gaps.Reading> partitions,
      @Nullable JsonNode events) {}

  Assignment(
      Ingestion ingestion,
      Cluster cluster,
      Consumer<byte[], byte[]> consumer,
      TopicReader.Reading reading,
      Map<String, String> environment)
      throws IOException {
    this.ingestion = ingestion;
    this.consumer = consumer;
    this.startsAtEarliest = reading.startsAtEarliest();
    this.resting = new HashMap<>(ingestion.savedPositions());
    State saved =
        ingestion.savedState().isEmpty()
            ? new State(FORMAT, Map.of(), null, null)
            : Json.readState(
                ingestion.savedState().get(), State.class, FORMAT, "The source's checkpoint");
    begun.putAll(saved.topics());
    this.gaps = new Gaps(cluster, saved.partitions(), ingestion.savedPositions());
    this.barriers = new Barriers(consumer);
    this.decoder =
        new TopicDecoder<>(ingestion, reading.format(), environment, this, saved.events());
  }

  /** For a commit, which must follow at once. */
  String state() {
    return Json.text(new State(FORMAT, begun, gaps.save(), decoder.save()));
  }

  String lane(TopicPartition partition) {
    return requireNonNull(lanes.get(partition));
  }

  boolean isEmpty() {
    return lanes.isEmpty();
  }

  @Override
  public String topicOf(String lane) {
    return lane.substring(0, lane.indexOf('/'));
  }

  @Override
  public int partitions(String topic) {
    return requireNonNull(existing.get(topic)).partitions();
  }

  @Override
  public String topicId(String topic) {
    return requireNonNull(begun.get(topic)).id();
  }

  /** The partitions that are being read, and those that wait for older ones. */
  List<TopicPartition> planned() {
    Set<TopicPartition> planned = new HashSet<>(lanes.keySet());
    gates.forEach((name, gate) -> planned.addAll(partitions(name, 0, gate.topic().partitions())));
    return List.copyOf(planned);
  }

  private static List<TopicPartition> partitions(String topic, int from, int to) {
    return IntStream.range(from, to).mapToObj(number -> new TopicPartition(topic, number)).toList();
  }

  /** Refuses a topic that is not the one that was read. */
  void check(Map<String, Cluster.Topic> now) {
    now.forEach(
        (name, topic) -> {
          Cluster.Topic known = begun.get(name);
          if (known != null && !known.id().equals(topic.id())) {
            throw lost(
                "The topic %s is not the one that was read before: it was deleted and created again"
                    .formatted(name));
          }
        });
  }

  /** Follows the topics as they are now. */
  void update(Map<String, Cluster.Topic> now) {
    check(now);
    Set<String> gone = new TreeSet<>(existing.keySet());
    gone.removeAll(now.keySet());
    gone.forEach(
        name ->
            ingestion
                .progress()
                .note("The topic " + name + " is gone. Its tables stay as they are."));
    gates.keySet().removeAll(gone);
    barriers.forget(gone);
    lanes.forEach(
        (partition, lane) -> {
          if (gone.contains(partition.topic())) {
            resting.put(lane, new Position(lane, consumer.position(partition) - 1, NO_EPOCH));
          }
        });
    if (lanes.keySet().removeIf(partition -> gone.contains(partition.topic()))) {
      consumer.assign(lanes.keySet());
    }
    existing = now;
    List<TopicPartition> resumed = new ArrayList<>();
    Map<String, Cluster.Topic> fresh = new TreeMap<>();
    now.forEach(
        (name, topic) -> {
          Cluster.Topic known = begun.get(name);
          if (known == null) {
            fresh.put(name, topic);
          } else {
            resumed.addAll(partitions(name, 0, known.partitions()));
          }
        });
    resumed.removeIf(lanes::containsKey);
    resume(resumed);
    begin(fresh);
    now.forEach(this::gateNewPartitions);
  }

  /**
   * A key that has moved to a new partition has its earlier events in an old one. The producer may
   * take minutes to learn of the new ones, and only its first message in one shows that it has.
   */
  private void gateNewPartitions(String name, Cluster.Topic topic) {
    int old = requireNonNull(begun.get(name)).partitions();
    Gate gate = gates.get(name);
    int known = gate == null ? old : gate.topic().partitions();
    if (topic.partitions() <= known
        || consumer.endOffsets(partitions(name, known, topic.partitions())).values().stream()
            .allMatch(end -> end == 0)) {
      return;
    }
    gates.put(name, new Gate(topic, consumer.endOffsets(partitions(name, 0, old))));
    if (topic.partitions() % old != 0
        && !barriers.addForGrowth(
            partitions(name, 0, old), partitions(name, old, topic.partitions()))) {
      throw new SluiceException(
          ErrorCode.POSITION_LOST,
          "The topic %s has grown from %d partitions to %d, which moves keys among the old ones too, and some of those were read past that moment before others. An older event could undo a newer one. Ingest the topic into empty tables under a new --source-id."
              .formatted(name, old, topic.partitions()));
    }
  }

  /** Begins the new partitions of each topic whose old ones have been read far enough. */
  void openGates() {
    for (String name : List.copyOf(gates.keySet())) {
      Gate gate = requireNonNull(gates.get(name));
      if (hasReached(gate.offsets())) {
        gates.remove(name);
        begin(Map.of(name, gate.topic()));
      }
    }
  }

  /** Notes where the partitions end. It fails if a leader does not answer, as no poll would. */
  void lookAtEnds() {
    long now = System.currentTimeMillis();
    consumer
        .endOffsets(lanes.keySet())
        .forEach((partition, end) -> gaps.sawEnd(lane(partition), end, now));
  }

  boolean hasReached(Map<TopicPartition, Long> offsets) {
    return offsets.entrySet().stream()
        .allMatch(
            end ->
                lanes.containsKey(end.getKey())
                    && consumer.position(end.getKey()) >= end.getValue());
  }

  private void resume(List<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    assign(partitions);
    for (TopicPartition partition : partitions) {
      consumer.seek(partition, after(requireNonNull(resting.get(lane(partition)))));
    }
    partitions.stream()
        .collect(Collectors.groupingBy(TopicPartition::topic))
        .values()
        .forEach(barriers::addForUnread);
  }

  private static OffsetAndMetadata after(Position last) {
    return new OffsetAndMetadata(
        last.major() + 1,
        last.minor() == NO_EPOCH ? Optional.empty() : Optional.of((int) last.minor()),
        "");
  }

  /** Begins those partitions of these topics that no run has. */
  private void begin(Map<String, Cluster.Topic> topics) {
    List<TopicPartition> partitions = new ArrayList<>();
    topics.forEach(
        (name, topic) -> {
          Cluster.Topic known = begun.get(name);
          partitions.addAll(
              partitions(name, known == null ? 0 : known.partitions(), topic.partitions()));
        });
    if (partitions.isEmpty()) {
      return;
    }
    Map<TopicPartition, Long> first = consumer.beginningOffsets(partitions);
    assign(partitions);
    first.forEach(
        (partition, offset) -> {
          if (offset > 0 && begun.containsKey(partition.topic())) {
            throw outOfRange(partition, 0);
          } else if (offset > 0 && !startsAtEarliest) {
            throw new SluiceException(
                ErrorCode.POSITION_LOST,
                "%s starts at offset %d: its earlier events have expired or were deleted, and the rows that only they had would be missing. Have the connector take a new snapshot, and then add --start earliest, which reads what is there."
                    .formatted(shown(partition), offset));
          }
        });
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    first.forEach(
        (partition, offset) -> {
          consumer.seek(partition, offset);
          gaps.begin(lane(partition), offset, requireNonNull(ends.get(partition)));
          ingestion.pass(new Position(lane(partition), offset - 1, NO_EPOCH));
        });
    topics.forEach((name, topic) -> barriers.addForUnread(partitions(name, 0, topic.partitions())));
    begun.putAll(topics);
    // Tables can get ahead of the checkpoint, so it must know the topic's id before they hear of
    // it.
    store();
  }

  /** Returns once the lake has everything so far. */
  void store() {
    ingestion.commit(state(), () -> {});
    ingestion.await();
  }

  private void assign(List<TopicPartition> more) {
    more.forEach(
        partition -> lanes.put(partition, partition.topic() + "/" + partition.partition()));
    consumer.assign(lanes.keySet());
  }

  SluiceException outOfRange(TopicPartition partition, long wanted) {
    long first = requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
    return lost(
        first > wanted
            ? "%s must be read from offset %d, but its events before %d have expired or were deleted"
                .formatted(shown(partition), wanted, first)
            : "%s was truncated, and no longer has all that was read of it before offset %d"
                .formatted(shown(partition), wanted));
  }

  static String shown(TopicPartition partition) {
    return partition.topic() + ", partition " + partition.partition();
  }

  private static SluiceException lost(String what) {
    return new SluiceException(
        ErrorCode.POSITION_LOST,
        what
            + ". Going on could lose changes. Have the connector take a new snapshot, and ingest"
            + " the topic into empty tables under a new --source-id, with --start earliest."
            + " Meanwhile, leave it out of the URI to go on with the others.");
  }
}
