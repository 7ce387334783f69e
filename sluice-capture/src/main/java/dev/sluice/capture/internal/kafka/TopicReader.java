package dev.sluice.capture.internal.kafka;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.connector.Errors;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TopicDecoder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
import org.jspecify.annotations.Nullable;

/** One run of topics into the lake. */
public final class TopicReader {
  private static final Duration POLL = Duration.ofMillis(100);

  private final Ingestion ingestion;
  private final Cluster cluster;
  private final Consumer<byte[], byte[]> consumer;
  private final TopicDecoder<Fetched> decoder;
  private final Assignment assignment;
  private final GroupOffsets group;
  private final long reviewNanos;

  /** Where a run that does not follow ends. */
  private final Map<TopicPartition, Long> ends = new HashMap<>();

  /** How far each partition has been read, for those that the ingestion has yet to hear that of. */
  private final Map<TopicPartition, OffsetAndMetadata> read = new HashMap<>();

  private long reviewed = System.nanoTime();

  /**
   * How the topics are read.
   *
   * @param startsAtEarliest whether a new topic may lack its first messages
   */
  public record Reading(EventFormat format, boolean startsAtEarliest) {
    public static Reading of(EventFormat format, IngestOptions options) {
      Errors.check(
          options.start().orElse("earliest").equals("earliest"),
          "For a kafka:// source, --start can only be earliest.");
      return new Reading(format, options.start().isPresent());
    }
  }

  record Fetched(TopicPartition partition, String lane, ConsumerRecord<byte[], byte[]> record)
      implements TopicDecoder.Message {
    @Override
    public Position position() {
      return new Position(lane, record.offset(), record.leaderEpoch().orElse(Assignment.NO_EPOCH));
    }

    @Override
    public byte @Nullable [] key() {
      return record.key();
    }

    @Override
    public byte @Nullable [] value() {
      return record.value();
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
    this.assignment = new Assignment(ingestion, cluster, consumer, reading, settings.environment());
    this.decoder = assignment.decoder;
    this.group = new GroupOffsets(consumer, settings, ingestion.progress());
    this.reviewNanos = TimeUnit.MILLISECONDS.toNanos(settings.reviewInterval().toMillis());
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
      if (TopicDecoder.mayCommitAfter(e)) {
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
          decoder.add(new Fetched(partition, assignment.lane(partition), record));
        }
      }
    }
    for (Fetched message = decoder.next(); message != null; message = decoder.next()) {
      long offset = message.record().offset();
      passGap(message.partition(), message.lane(), offset);
      decoder.apply();
      assignment.gaps.readUpTo(message.lane(), offset + 1);
      ingestion.progress().advance(1);
      if (decoder.isCommitDue()) {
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
      decoder.flush();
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

  private void passGap(TopicPartition partition, String lane, long offset)
      throws InterruptedException {
    Gaps.Gap gap = assignment.gaps.before(partition, lane, offset);
    if (gap == Gaps.Gap.CHANGES) {
      decoder.missedChanges(lane);
    }
    if (gap != Gaps.Gap.NONE) {
      decoder.afterGap(lane);
    }
  }

  /**
   * Moves past aborted messages and the ends of transactions, whose expiry would look like a loss.
   */
  private void passGaps() {
    if (!decoder.isHolding()) {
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
        decoder.flush();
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
    decoder.flush();
    passGaps();
    commit();
    ingestion.await();
    group.publish();
  }
}
