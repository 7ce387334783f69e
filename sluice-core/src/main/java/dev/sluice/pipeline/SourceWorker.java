package dev.sluice.pipeline;

import dev.sluice.ErrorCode;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.IngestResult;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one source of a pipeline running. A database sets a refused table aside, since it can copy
 * that again. Any other source stops, since reading on would lose the table's changes.
 */
final class SourceWorker {
  /**
   * A source that runs this much longer than its commit interval has got over its last failure,
   * though it may have no events.
   */
  private static final Duration STEADY = Duration.ofSeconds(45);

  /** With no maintenance options, its tables are not maintained. */
  record Source(
      EventSource events, IngestOptions options, @Nullable MaintenanceOptions maintenance) {
    String id() {
      return options.sourceId().orElseGet(events::id);
    }
  }

  private final Source source;
  private final Lake lake;
  private final Supplier<Resources> resources;
  private final Path stateDirectory;
  private final PipelineTask task;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private @Nullable Ingestion running;
  private @Nullable Ingestion lastAttempt;
  private volatile boolean clean = true;

  SourceWorker(
      Source source,
      Lake lake,
      Supplier<Resources> resources,
      Path stateDirectory,
      PipelineTask task) {
    this.source = source;
    this.lake = lake;
    this.resources = resources;
    this.stateDirectory = stateDirectory;
    this.task = task;
  }

  /** Runs until the source ends or is stopped, and with {@code once} until its first failure. */
  void run(boolean once) {
    while (stopped.getCount() > 0) {
      try {
        ingest();
        task.setStatus(null);
        task.caughtUp(Instant.now());
        return;
      } catch (RuntimeException | Error e) {
        SluiceException failure = Failures.explain(e);
        Thread.interrupted();
        clean = stopped.getCount() > 0;
        Duration pause = task.failed(failure);
        // Starting again would take the source back, and the two writers would take turns for ever.
        if (failure.code() == ErrorCode.FENCED || once) {
          return;
        }
        pause(pause);
      }
    }
  }

  private void pause(Duration time) {
    try {
      if (!stopped.await(time.toMillis(), TimeUnit.MILLISECONDS)) {
        task.retrying(STEADY.plus(source.options().commitInterval()));
      }
    } catch (InterruptedException e) {
      stopped.countDown();
    }
  }

  private void ingest() {
    if (lastAttempt != null) {
      // Whoever has taken the source over during the pause keeps it.
      lastAttempt.checkNotFenced();
      lastAttempt = null;
    }
    Resources share = resources.get();
    EventSource supervised =
        new EventSource() {
          @Override
          public String id() {
            return source.id();
          }

          @Override
          public void run(Ingestion ingestion) throws IOException {
            lastAttempt = ingestion;
            ingestion.afterEachBatch(new BatchCounter());
            if (source.maintenance() != null) {
              new Maintainer(lake, share, stateDirectory)
                  .accompany(ingestion, source.maintenance());
            }
            setRunning(ingestion);
            try {
              source.events().run(ingestion);
            } finally {
              setRunning(null);
              Thread.interrupted();
            }
          }
        };
    new Ingester(lake, share, stateDirectory).run(supervised, source.options(), task.start());
  }

  private synchronized void setRunning(@Nullable Ingestion ingestion) {
    running = ingestion;
    if (stopped.getCount() == 0) {
      stop();
    }
  }

  /** Has it commit what it holds, and end. */
  synchronized void stop() {
    stopped.countDown();
    if (running != null) {
      running.stop();
    }
  }

  /** False if it failed while it was stopping, and so may not have committed what it held. */
  boolean stoppedCleanly() {
    return clean;
  }

  /** Turns one attempt's running totals into each batch's share of the task's. */
  private final class BatchCounter implements Consumer<IngestResult> {
    private long events;
    private Duration time = Duration.ZERO;

    @Override
    public void accept(IngestResult total) {
      task.committed(total.events() - events, total.commitTime().minus(time));
      events = total.events();
      time = total.commitTime();
      task.listener.committed(task, total);
      task.caughtUp(Instant.now());
    }
  }
}
