package dev.sluice.cdc.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Errors;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Runs one of Debezium's connectors on its own threads, and hands its records to the caller's.
 *
 * <p>No record is ever marked as processed, so the engine stores and acknowledges nothing. Three
 * lots of records are held at most: the engine's queue, one on offer and one being read. Each is up
 * to {@link #QUEUE_BYTES} and one record.
 */
public final class EmbeddedConnector implements AutoCloseable {
  private static final int QUEUE_BYTES = 4 << 20;
  private static final Duration STOP_WAIT = Duration.ofSeconds(20);

  // Debezium makes its plug-ins by name, so text in its settings is all that can be passed to them.
  private static final Map<String, Object> SHARED = new ConcurrentHashMap<>();

  private final String name = "sluice" + UUID.randomUUID().toString().replace("-", "");
  private final SynchronousQueue<List<RecordChangeEvent<SourceRecord>>> offered =
      new SynchronousQueue<>();
  private final String source;
  private final DebeziumEngine<RecordChangeEvent<SourceRecord>> engine;
  private final Thread thread;
  private Iterator<RecordChangeEvent<SourceRecord>> lot = Collections.emptyIterator();
  private volatile @Nullable Throwable failure;

  /**
   * Starts the connector.
   *
   * @param source names the database in errors
   * @param offset a record's {@link SourceRecord#sourceOffset} as JSON, to go on from
   * @param companion whatever a plug-in finds with {@link #shared} under the setting {@code name}
   */
  public EmbeddedConnector(
      String source, Map<String, String> settings, String offset, Object companion) {
    this.source = source;
    Properties properties = commonSettings(name);
    properties.put(SavedOffset.PROPERTY, offset);
    properties.putAll(settings);
    engine =
        DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
            .using(properties)
            .using((success, message, error) -> failure = error)
            .notifying((records, committer) -> offered.put(records))
            .build();
    SHARED.put(name, companion);
    thread = new Thread(engine, "sluice-log");
    thread.setDaemon(true);
    thread.start();
  }

  private static Properties commonSettings(String name) {
    Properties properties = new Properties();
    properties.put("name", name);
    properties.put("topic.prefix", "sluice");
    properties.put("offset.storage", SavedOffset.class.getName());

    properties.put("max.queue.size.in.bytes", String.valueOf(QUEUE_BYTES));
    properties.put("max.queue.size", "4096");
    properties.put("max.batch.size", "1024");
    properties.put("poll.interval.ms", "20");
    properties.put("record.processing.threads", "1");
    properties.put("record.processing.shutdown.timeout.ms", "100");
    // A retry would go on from the engine's idea of the position, which is not the lake's.
    properties.put("errors.max.retries", "0");
    properties.put("tombstones.on.delete", "false");
    properties.put("skipped.operations", "none");
    properties.put("extended.headers.enabled", "false");
    // Nothing reads these, and they wake another thread for every event.
    properties.put("statistics.metrics.enabled", "false");
    // Two connectors in one process would otherwise wait for each other's name in JMX.
    properties.put("custom.metric.tags", "run=" + name);
    return properties;
  }

  /** The companion of the running connector with this name. */
  public static <T> T shared(String name, Class<T> type) {
    return type.cast(requireNonNull(SHARED.get(name), "The connector has stopped"));
  }

  /** The next record, or null if none came in that time. */
  public @Nullable SourceRecord next(Duration wait) throws InterruptedException {
    if (!lot.hasNext()) {
      // Its rows may be large, and are not to be held during the wait.
      lot = Collections.emptyIterator();
      List<RecordChangeEvent<SourceRecord>> records =
          offered.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
      if (records == null && !thread.isAlive()) {
        throw stopped();
      }
      lot = records == null ? Collections.emptyIterator() : records.iterator();
    }
    return lot.hasNext() ? lot.next().record() : null;
  }

  private SluiceException stopped() {
    Throwable cause = failure;
    for (Throwable inner = cause; inner != null; inner = inner.getCause()) {
      if (inner instanceof SluiceException || inner instanceof OutOfMemoryError) {
        return Errors.explain(inner);
      }
    }
    return new SluiceException(
        ErrorCode.SOURCE_FAILED,
        "Reading the log of %s stopped: %s. Mend the cause and run again."
            .formatted(
                source, cause == null ? "it ended" : ValueText.printable(Errors.reason(cause))),
        cause);
  }

  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    long deadline = System.nanoTime() + STOP_WAIT.toNanos();
    try {
      while (thread.isAlive() && !tryToStop() && System.nanoTime() - deadline < 0) {
        thread.join(50);
      }
      thread.join(STOP_WAIT.toMillis());
    } catch (InterruptedException e) {
      interrupted = true;
    } finally {
      SHARED.remove(name);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** The engine refuses to stop while it is starting, or stopping by itself. */
  private boolean tryToStop() {
    try {
      engine.close();
      return true;
    } catch (IOException | IllegalStateException e) {
      return false;
    }
  }
}
