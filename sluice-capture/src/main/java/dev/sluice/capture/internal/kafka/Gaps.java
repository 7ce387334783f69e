package dev.sluice.capture.internal.kafka;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.Position;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Judges the offsets that have no message. In a compacted topic a later message of the same key has
 * replaced each, unless that was a delete: Kafka removes those too, {@code delete.retention.ms}
 * after they were written or later. Otherwise gaps are what transactions leave.
 */
final class Gaps {
  /** An idle partition's checkpoint is not written again for less than this. */
  private static final long COARSE_MILLIS = TimeUnit.MINUTES.toMillis(10);

  /** A first reading may take this long, however briefly the topic keeps deletes. */
  private static final long FIRST_READING_MILLIS = TimeUnit.HOURS.toMillis(1);

  private final Cluster cluster;
  private final Map<String, Reading> readings = new TreeMap<>();
  private final Map<String, Long> next = new HashMap<>();
  private final Map<String, End> awaited = new HashMap<>();
  private final Set<String> begunInThisRun = new HashSet<>();
  private final Map<String, Optional<Duration>> retentions = new HashMap<>();
  private final Map<TopicPartition, Boolean> transactional = new HashMap<>();
  private long asked = System.currentTimeMillis();

  /**
   * What is stored of a partition.
   *
   * @param firstEnd its end offset when it was begun
   * @param since no delete that the lake needs and lacks was written before this time
   * @param end its end offset at that time
   */
  record Reading(long firstEnd, long since, long end) {}

  private record End(long offset, long time) {}

  /** What lies before a message. */
  enum Gap {
    NONE,
    /** Messages that the lake has no earlier versions for, or the end of a transaction. */
    HARMLESS,
    /** Changes to rows that the lake may have, which later messages have replaced. */
    CHANGES
  }

  Gaps(Cluster cluster, @Nullable Map<String, Reading> saved, Map<String, Position> positions) {
    this.cluster = cluster;
    readings.putAll(saved == null ? Map.of() : saved);
    positions.forEach((lane, last) -> next.put(lane, last.major() + 1));
  }

  /** A partition is read for the first time, between these offsets. */
  void begin(String lane, long first, long end) {
    next.put(lane, first);
    readings.put(lane, new Reading(end, System.currentTimeMillis(), end));
    begunInThisRun.add(lane);
  }

  /** The partition ended here, no earlier than this time. */
  void sawEnd(String lane, long offset, long time) {
    settle(lane);
    awaited.putIfAbsent(lane, new End(offset, time));
  }

  private Reading settle(String lane) {
    Reading reading = readings.getOrDefault(lane, new Reading(0, 0, 0));
    End end = awaited.get(lane);
    if (end != null && next.getOrDefault(lane, 0L) >= end.offset()) {
      awaited.remove(lane);
      if (end.offset() != reading.end() || end.time() - reading.since() > COARSE_MILLIS) {
        reading = new Reading(reading.firstEnd(), end.time(), end.offset());
        readings.put(lane, reading);
      }
    }
    return reading;
  }

  Map<String, Reading> save() {
    List.copyOf(awaited.keySet()).forEach(this::settle);
    return readings;
  }

  /** The offset after the last one that was read. */
  long next(String lane) {
    return requireNonNull(next.get(lane));
  }

  void readUpTo(String lane, long offset) {
    next.merge(lane, offset, Math::max);
  }

  /** Judges the offsets from the next one up to this. Refuses if a delete may have been there. */
  Gap before(TopicPartition partition, String lane, long offset) throws InterruptedException {
    long from = next(lane);
    Optional<Duration> retention = offset <= from ? Optional.empty() : retention(partition.topic());
    if (retention.isEmpty()) {
      return Gap.NONE;
    } else if (offset == from + 1 && isTransactional(partition)) {
      return Gap.HARMLESS;
    }
    Reading reading = settle(lane);
    boolean first = offset <= reading.firstEnd();
    long kept = retention.get().toMillis();
    long allowed =
        first && begunInThisRun.contains(lane) ? Math.max(kept, FIRST_READING_MILLIS) : kept;
    if (System.currentTimeMillis() - reading.since() > allowed) {
      throw new SluiceException(
          ErrorCode.POSITION_LOST,
          "%s was compacted between offsets %d and %d, and was left unread for longer than it keeps deletes (delete.retention.ms, taken to be %d). Going on could keep deleted rows. Ingest the topic into empty tables under a new --source-id. Meanwhile, leave it out of the URI to go on with the others."
              .formatted(Assignment.shown(partition), from, offset, kept));
    }
    return first ? Gap.HARMLESS : Gap.CHANGES;
  }

  private Optional<Duration> retention(String topic) throws InterruptedException {
    if (System.currentTimeMillis() - asked > COARSE_MILLIS) {
      asked = System.currentTimeMillis();
      retentions.clear();
      transactional.clear();
    }
    if (!retentions.containsKey(topic)) {
      retentions.put(topic, cluster.deleteRetention(topic));
    }
    return retentions.get(topic);
  }

  private boolean isTransactional(TopicPartition partition) throws InterruptedException {
    if (!transactional.containsKey(partition)) {
      transactional.put(partition, cluster.hasTransactions(partition));
    }
    return transactional.get(partition);
  }
}
