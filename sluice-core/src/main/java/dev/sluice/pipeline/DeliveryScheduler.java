package dev.sluice.pipeline;

import static java.util.Objects.requireNonNull;

import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.TableSink;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.tables.Namespaces;
import dev.sluice.lake.Lake;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the deliveries that share some threads. Each thread takes the next table that is free.
 * Tables that failed last time get only one of them, so those that hang leave the other to the
 * rest.
 */
final class DeliveryScheduler {
  /** Deliveries, and how many threads they share. */
  record Group(List<PipelineDelivery> deliveries, int threads, Duration maxLag) {}

  private final Duration maxLag;
  private final List<PipelineTask> sources;
  private final Lake lake;
  private final Supplier<Deliverer> deliverers;
  private final List<PipelineTask> tasks;
  private final PipelineListener listener;
  private final List<Scheduled> deliveries;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final Set<FollowedTable> waiting = new LinkedHashSet<>();
  private final Set<FollowedTable> busy = new HashSet<>();
  private final AtomicInteger threadsLeft;
  private @Nullable FollowedTable retried;

  /** Each of the group's threads must call {@link #follow} or {@link #once}. */
  DeliveryScheduler(
      Group group,
      Lake lake,
      Supplier<Deliverer> deliverers,
      List<PipelineTask> tasks,
      PipelineListener listener) {
    this.maxLag = group.maxLag();
    this.sources = tasks.stream().filter(PipelineTask::isSource).toList();
    this.lake = lake;
    this.deliverers = deliverers;
    this.tasks = tasks;
    this.listener = listener;
    this.deliveries = group.deliveries().stream().map(Scheduled::new).toList();
    this.threadsLeft = new AtomicInteger(group.threads());
  }

  /** Runs until stopped, and then delivers what was committed last. */
  void follow(BooleanSupplier cancelled) {
    try {
      while (!cancelled.getAsBoolean() && !stopped.await(untilDue(), TimeUnit.NANOSECONDS)) {
        queue(false);
        drain(cancelled);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    once(cancelled);
  }

  void once(BooleanSupplier cancelled) {
    try {
      if (!cancelled.getAsBoolean()) {
        queue(true);
        drain(cancelled);
      }
    } finally {
      if (threadsLeft.decrementAndGet() == 0) {
        release();
      }
    }
  }

  void stop() {
    stopped.countDown();
  }

  private synchronized long untilDue() {
    return deliveries.stream().mapToLong(Scheduled::untilDue).min().orElseThrow();
  }

  private synchronized void queue(boolean all) {
    deliveries.stream().filter(each -> all || each.untilDue() <= 0).forEach(Scheduled::queue);
  }

  private void drain(BooleanSupplier cancelled) {
    for (FollowedTable table = next(null);
        table != null && !cancelled.getAsBoolean();
        table = next(table)) {
      table.deliverIfDue();
    }
  }

  private synchronized @Nullable FollowedTable next(@Nullable FollowedTable done) {
    busy.remove(done);
    retried = Objects.equals(retried, done) ? null : retried;
    for (FollowedTable table : waiting) {
      boolean failed = !busy.contains(table) && table.task.problem().isPresent();
      if (!(failed && retried != null) && busy.add(table)) {
        waiting.remove(table);
        retried = failed ? table : retried;
        return table;
      }
    }
    return null;
  }

  private synchronized void release() {
    deliveries.forEach(each -> each.tables.values().forEach(FollowedTable::release));
  }

  /** One delivery's tables, and when they are next looked at. */
  private final class Scheduled {
    private final PipelineDelivery delivery;
    private final Map<TableIdentifier, FollowedTable> tables = new HashMap<>();

    /** Stands for the delivery while it has no tables, or they cannot be listed. */
    private @Nullable PipelineTask placeholder;

    private boolean checked;
    private long due = System.nanoTime();

    Scheduled(PipelineDelivery delivery) {
      this.delivery = delivery;
      this.placeholder = addTask(delivery.table, delivery.target());
    }

    long untilDue() {
      return due - System.nanoTime();
    }

    void queue() {
      due = System.nanoTime() + delivery.interval.toNanos();
      try {
        list().forEach(name -> waiting.add(tables.computeIfAbsent(name, this::follow)));
      } catch (RuntimeException | Error e) {
        if (placeholder == null) {
          placeholder = addTask(delivery.table, delivery.target());
        }
        placeholder.failed(Failures.explain(e));
      }
    }

    private PipelineTask addTask(TableIdentifier name, String target) {
      PipelineTask task =
          new PipelineTask(name.toString(), target, delivery, listener, InstantSource.system());
      task.maxLag = maxLag;
      tasks.add(task);
      return task;
    }

    private FollowedTable follow(TableIdentifier name) {
      TableSink sink = delivery.sinks.apply(name);
      return new FollowedTable(
          lake,
          name,
          delivery.maxPause,
          () -> deliverers.get().open(name, sink, delivery.options),
          () ->
              sources.stream()
                  .map(each -> each.table(name.toString()))
                  .filter(Objects::nonNull)
                  .findFirst()
                  .orElse(null),
          addTask(name, sink.address()));
    }

    private List<TableIdentifier> list() {
      List<TableIdentifier> names = Namespaces.tables(lake, delivery.table);
      Set<TableIdentifier> gone = new HashSet<>(tables.keySet());
      names.forEach(gone::remove);
      for (TableIdentifier name : gone) {
        FollowedTable table = requireNonNull(tables.get(name));
        if (!busy.contains(table)) {
          tables.remove(name);
          waiting.remove(table);
          table.release();
          tasks.remove(table.task);
        }
      }
      if (names.isEmpty()) {
        names = Namespaces.someTables(lake, delivery.table);
      }
      if (!checked) {
        delivery.precondition.accept(lake);
        checked = true;
      }
      if (placeholder != null) {
        tasks.remove(placeholder);
        placeholder = null;
      }
      return names;
    }
  }
}
