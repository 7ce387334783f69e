package dev.sluice.capture.internal.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.formats.events.EventReader;
import dev.sluice.internal.formats.events.Message;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;

/** One run of topics into the lake. */
public final class TopicReader {
  private static final Duration POLL = Duration.ofMillis(100);

  private final Ingestion ingestion;
  private final Cluster cluster;
  private final Consumer<byte[], byte[]> consumer;
  private final EventApplier applier;
  private final EventReader<Fetched> reader;
  private final Assignment assignment;
  private final GroupOffsets group;
  private final long reviewNanos;

  /** Where a run that does not follow ends. */
  private final Map<TopicPartition, Long> ends = new HashMap<>();

  /** How far each partition has been read, for those that the ingestion has yet to hear that of. */
  private final Map<TopicPartition, OffsetAndMetadata> read = new HashMap<>();

  /** The lanes in which compaction may have removed the message before the next. */
  private final Set<String> afterGap = new HashSet<>();

  /** The messages of the last poll that have not gone to be decoded yet. */
  private final Queue<Fetched> fetched = new ArrayDeque<>();

  private long reviewed = System.nanoTime();

  /**
   * How the topics are read.
   *
   * @param startsAtEarliest whether a new topic may lack its first messages
   */
  public record Reading(EventFormat format, boolean startsAtEarliest) {}

  private record Fetched(TopicPartition partition, ConsumerRecord<byte[], byte[]> record)
      implements Message {
    @Override
    public byte[] key() {
      return requireNonNullElse(record.key(), NONE);
    }

    @Override
    public byte[] data() {
      return requireNonNullElse(record.value(), NONE);
    }

    @Override
    public String place() {
      return Assignment.shown(partition) + ", offset " + record.offset();
    }
  }

  private TopicReader(
      Ingestion ingestion,
      Cluster cluster,
      Consumer<byte[], byte[]> consumer,
      ClientSettings settings,
      Reading reading)
      throws IOException {
    this.ingestion = ingestion;
    this.cluster = cluster;
    this.consumer = consumer;
    this.assignment = new Assignment(ingestion, cluster, consumer, reading.startsAtEarliest());
    EventFormat format = reading.format();
    this.applier =
        new EventApplier(
            ingestion,
            format,
            assignment.events,
            format.kind() == EventFormat.Kind.FLATTENED,
            format.schemaRegistry().map(settings::registry).orElse(null));
    this.reader = applier.read(mayWait -> fetched.poll());
    this.group = new GroupOffsets(consumer, settings, ingestion.progress());
    this.reviewNanos = TimeUnit.MILLISECONDS.toNanos(settings.reviewInterval().toMillis());
    applier.lookAheadWith(this::lookAhead);
  }

  /**
   * Does what {@link EventSource#run} promises, for those of the topics that are this reader's own.
   */
  public static void run(
      Ingestion ingestion,
      KafkaAddress address,
      ClientSettings settings,
      Reading reading,
      Predicate<String> own)
      throws IOException {
    if (!ingestion.options().resnapshot().isEmpty()) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "--resnapshot is for databases. For a topic, have its connector take a new snapshot.");
    }
    try (Cluster cluster = new Cluster(address, settings, own)) {
      Consumer<byte[], byte[]> consumer = connect(settings, cluster.brokers());
      try {
        new TopicReader(ingestion, cluster, consumer, settings, reading).run(address);
      } finally {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
      }
    } catch (InterruptedException | InterruptException e) {
      // Being interrupted is how a run is told to end.
      Thread.interrupted();
    } catch (KafkaException e) {
      throw settings.explain(e);
    }
  }

  private static Consumer<byte[], byte[]> connect(ClientSettings settings, int brokers) {
    try {
      return new KafkaConsumer<>(settings.consumer(brokers));
    } catch (KafkaException e) {
      throw settings.unusable(e);
    }
  }

  private void run(KafkaAddress address) throws InterruptedException, IOException {
    try {
      start(address);
      while (ingestion.options().follow() || !assignment.hasReached(ends)) {
        step();
      }
    } catch (InterruptedException | InterruptException | InterruptedIOException e) {
      Thread.interrupted();
    } catch (OffsetOutOfRangeException e) {
      assignment.check(cluster.topics());
      finish();
      Map.Entry<TopicPartition, Long> lost =
          e.offsetOutOfRangePartitions().entrySet().iterator().next();
      throw assignment.outOfRange(lost.getKey(), lost.getValue());
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.BAD_EVENT || EventApplier.isRefusalOfMessage(e)) {
        assignment.store();
      }
      throw e;
    }
    finish();
  }

  private void start(KafkaAddress address) throws InterruptedException {
    Map<String, Cluster.Topic> topics = cluster.describe(name -> true);
    Optional<String> missing =
        topics.isEmpty()
            ? Optional.of(String.join(" or ", address.topics()))
            : address.topics().stream()
                .filter(name -> !name.contains("*") && !topics.containsKey(name))
                .findFirst();
    if (missing.isPresent() && !ingestion.options().follow()) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          "%s has no topic %s. Check the name, or add --follow to wait for it."
              .formatted(address, missing.get()));
    }
    missing.ifPresent(name -> ingestion.progress().note("Waiting for the topic " + name + "."));
    assignment.update(cluster.topics());
    assignment.lookAtEnds();
    if (!ingestion.options().follow()) {
      ends.putAll(consumer.endOffsets(assignment.planned()));
      for (TopicPartition partition : consumer.assignment()) {
        // With nothing to fetch, no broker would get to say that its log is shorter than it was.
        if (consumer.position(partition) > requireNonNull(ends.get(partition))) {
          throw assignment.outOfRange(partition, consumer.position(partition));
        }
      }
    }
    ingestion.progress().stage("Reading topics", 0, Progress.Unit.ROWS);
  }

  private void step() throws InterruptedException, IOException {
    assignment.barriers.lift();
    assignment.openGates();
    if (assignment.isEmpty()) {
      Thread.sleep(POLL.toMillis());
    } else {
      take(consumer.poll(POLL));
    }
    if (ingestion.isCommitDue()) {
      commit();
    }
    if (System.nanoTime() - reviewed >= reviewNanos) {
      review();
    }
    group.publish();
  }

  private void take(ConsumerRecords<byte[], byte[]> records)
      throws InterruptedException, IOException {
    for (TopicPartition partition : records.partitions()) {
      long limit = limit(partition);
      for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
        if (record.offset() < limit) {
          fetched.add(new Fetched(partition, record));
        }
      }
    }
    for (Fetched message = reader.next(); message != null; message = reader.next()) {
      take(message.partition(), message.record());
      if (ingestion.isCommitDue() || assignment.events.isCommitDue()) {
        commit();
      }
    }
    for (Map.Entry<TopicPartition, OffsetAndMetadata> next : records.nextOffsets().entrySet()) {
      TopicPartition partition = next.getKey();
      long limit = limit(partition);
      OffsetAndMetadata reached =
          next.getValue().offset() <= limit ? next.getValue() : new OffsetAndMetadata(limit);
      passGap(partition, assignment.lane(partition), reached.offset());
      assignment.gaps.readUpTo(assignment.lane(partition), reached.offset());
      read.put(partition, reached);
      if (next.getValue().offset() > limit) {
        consumer.seek(partition, limit);
      }
      if (reached.offset() == limit) {
        consumer.pause(List.of(partition));
      }
    }
    if (records.isEmpty()) {
      applier.flush();
    }
    passGaps();
  }

  /** The first offset of the partition that is not to be read now. */
  private long limit(TopicPartition partition) {
    long limit =
        Math.min(
            ends.getOrDefault(partition, Long.MAX_VALUE), assignment.barriers.limit(partition));
    return Math.max(limit, assignment.gaps.next(assignment.lane(partition)));
  }

  private void take(TopicPartition partition, ConsumerRecord<byte[], byte[]> record)
      throws InterruptedException {
    String lane = assignment.lane(partition);
    passGap(partition, lane, record.offset());
    boolean followsGap = !afterGap.isEmpty() && afterGap.remove(lane);
    Position position =
        new Position(lane, record.offset(), record.leaderEpoch().orElse(Assignment.NO_EPOCH));
    if (followsGap && record.value() == null && record.key() != null) {
      applier.acceptLoneTombstone(position, reader);
    } else {
      applier.accept(position, reader);
    }
    assignment.gaps.readUpTo(lane, record.offset() + 1);
    ingestion.progress().advance(1);
  }

  private void passGap(TopicPartition partition, String lane, long offset)
      throws InterruptedException {
    Gaps.Gap gap = assignment.gaps.before(partition, lane, offset);
    if (gap == Gaps.Gap.CHANGES) {
      applier.missedEventsOf(lane);
    }
    if (gap != Gaps.Gap.NONE) {
      afterGap.add(lane);
    }
  }

  /**
   * Moves past aborted messages and the ends of transactions, whose expiry would look like a loss.
   */
  private void passGaps() {
    if (!applier.isHolding()) {
      read.forEach(
          (partition, next) ->
              ingestion.pass(
                  new Position(
                      assignment.lane(partition),
                      next.offset() - 1,
                      next.leaderEpoch().orElse(Assignment.NO_EPOCH))));
      group.took(read);
      read.clear();
    }
  }

  private void lookAhead() {
    reader.lookAhead(applier::observe);
    fetched.forEach(applier::observe);
  }

  /**
   * The consumer would read on in a topic that took another's place, so the ids are checked first.
   */
  private void commit() throws InterruptedException {
    assignment.check(cluster.topics());
    ingestion.commit(assignment.state(), group.onStored());
  }

  private void review() throws InterruptedException {
    Map<String, Cluster.Topic> topics = cluster.topics();
    assignment.check(topics);
    if (ingestion.options().follow()) {
      if (!read.keySet().stream().map(TopicPartition::topic).allMatch(topics::containsKey)) {
        applier.flush();
        passGaps();
      }
      assignment.update(topics);
      assignment.lookAtEnds();
    } else {
      for (TopicPartition partition : ends.keySet()) {
        if (!topics.containsKey(partition.topic())) {
          throw new SluiceException(
              ErrorCode.SOURCE_FAILED,
              "The topic %s was deleted while it was read. Run again."
                  .formatted(partition.topic()));
        }
      }
    }
    reviewed = System.nanoTime();
  }

  private void finish() throws InterruptedException {
    applier.flush();
    passGaps();
    commit();
    ingestion.await();
    group.publish();
  }
}
