package dev.sluice.capture.internal.kafka;

import dev.sluice.Progress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * Shows what the lake holds as a consumer group's offsets, for monitors of lag. They are never
 * read.
 */
final class GroupOffsets {
  private static final Duration WAIT = Duration.ofSeconds(10);

  private final Consumer<byte[], byte[]> consumer;
  private final ClientSettings settings;
  private final Progress progress;
  private final Map<TopicPartition, OffsetAndMetadata> taken = new HashMap<>();
  private final AtomicReference<@Nullable Map<TopicPartition, OffsetAndMetadata>> stored =
      new AtomicReference<>();
  private boolean warned;

  GroupOffsets(Consumer<byte[], byte[]> consumer, ClientSettings settings, Progress progress) {
    this.consumer = consumer;
    this.settings = settings;
    this.progress = progress;
  }

  /** The ingestion has everything before these offsets. */
  void took(Map<TopicPartition, OffsetAndMetadata> offsets) {
    taken.putAll(offsets);
  }

  /** What to run, on any thread, once the lake has all that was taken so far. */
  Runnable onStored() {
    Map<TopicPartition, OffsetAndMetadata> offsets = Map.copyOf(taken);
    return () -> stored.set(offsets);
  }

  void publish() {
    Map<TopicPartition, OffsetAndMetadata> offsets = stored.getAndSet(null);
    if (offsets == null || settings.group().isEmpty()) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> current = new HashMap<>(offsets);
    current.keySet().retainAll(consumer.assignment());
    try {
      consumer.commitSync(current, WAIT);
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      if (!warned) {
        warned = true;
        progress.note(
            "The offsets of group.id were not set, which costs no event. "
                + settings.explain(e).rawMessage());
      }
    }
  }
}
