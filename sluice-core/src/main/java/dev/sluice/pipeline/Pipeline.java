package dev.sluice.pipeline;

import static dev.sluice.connector.Errors.check;
import static java.util.Objects.requireNonNull;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Deliverer;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.internal.io.Task;
import dev.sluice.internal.tables.Namespaces;
import dev.sluice.lake.Lake;
import dev.sluice.maintain.MaintenanceOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs sources into a lake, and the lake's tables to their targets, each on a thread of its own.
 * What fails is tried again, and stops nothing else. A pipeline runs only once. Thread-safe.
 */
public final class Pipeline {
  private static final int SHARES_OF_A_SOURCE = 3;
  private static final int SHARES_OF_A_DELIVERY_THREAD = 2;
  private static final ByteSize LEAST_SHARE = ByteSize.mebibytes(8);

  /** How long the targets may take for what was committed last. The next start sends the rest. */
  private static final Duration LAST_DELIVERY = Duration.ofSeconds(15);

  private final List<SourceWorker.Source> sources;
  private final List<DeliveryScheduler.Group> groups;
  private final Duration maxLag;
  private final Lake lake;
  private final Resources resources;
  private final long share;
  private final Path stateDirectory;
  private final List<PipelineTask> tasks = new CopyOnWriteArrayList<>();
  private final AtomicBoolean started = new AtomicBoolean();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
  private volatile boolean cancelled;
  private volatile boolean broken;

  private Pipeline(Builder builder, Lake lake, Resources resources, Path stateDirectory) {
    this.sources = List.copyOf(builder.sources.values());
    this.groups = builder.groups();
    this.maxLag = builder.lagLimit();
    this.lake = requireNonNull(lake, "lake");
    this.resources = resources;
    this.share = resources.memory().available().bytes() / builder.shares();
    this.stateDirectory = requireNonNull(stateDirectory, "stateDirectory");
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs until {@link #stop} is called, or this thread is interrupted.
   *
   * @return false if a source failed while it was stopping, or a thread has died
   */
  public boolean run(PipelineListener listener) {
    return run(listener, false);
  }

  /**
   * Reads each source to its end, and then delivers each table. Nothing is tried again: {@link
   * #tasks} has what failed.
   *
   * @return false if it was stopped early, or a thread has died
   */
  public boolean runOnce(PipelineListener listener) {
    check(
        sources.stream().noneMatch(source -> source.options().follow()),
        "A source with --follow never ends, so it cannot run once.");
    return run(listener, true);
  }

  /** Has the sources commit what they hold, and gives the targets 15 seconds to take it. */
  public void stop() {
    stopped.complete(true);
  }

  /** As {@link #stop}, but no further round begins. */
  public void cancel() {
    cancelled = true;
    stop();
  }

  /** One for each source, and one for each table and target, as they are now. */
  public List<PipelineTask> tasks() {
    return List.copyOf(tasks);
  }

  /** False while something needs a person. */
  public boolean isHealthy() {
    return tasks.stream().allMatch(task -> task.state().isHealthy());
  }

  private boolean run(PipelineListener listener, boolean once) {
    check(!started.getAndSet(true), "This pipeline has been run. Build another.");
    List<SourceWorker> workers = sources.stream().map(each -> worker(each, listener)).toList();
    List<DeliveryScheduler> schedulers = new ArrayList<>();
    Supplier<Deliverer> deliverers =
        () -> new Deliverer(lake, shares(SHARES_OF_A_DELIVERY_THREAD), stateDirectory);
    for (DeliveryScheduler.Group group : groups) {
      schedulers.addAll(
          Collections.nCopies(
              group.threads(), new DeliveryScheduler(group, lake, deliverers, tasks, listener)));
    }
    CompletableFuture<?> reading = start("source", workers, each -> each.run(once), listener);
    boolean interrupted = once && awaitOrStop(reading);
    CompletableFuture<?> delivering =
        start(
            "delivery",
            once && stopped.isDone() ? List.<DeliveryScheduler>of() : schedulers,
            once ? each -> each.once(() -> cancelled) : each -> each.follow(() -> cancelled),
            listener);
    interrupted |= awaitOrStop(once ? delivering : stopped);
    boolean early = stopped.isDone();
    // Telling a source can take as long as its batch does.
    CompletableFuture.allOf(start("stop", workers, SourceWorker::stop, listener), reading).join();
    schedulers.forEach(DeliveryScheduler::stop);
    if (!delivering
        .thenApply(ended -> true)
        .completeOnTimeout(false, LAST_DELIVERY.toMillis(), TimeUnit.MILLISECONDS)
        .join()) {
      cancelled = true;
      listener.warn("A delivery is unfinished. The next start ends it.");
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return !broken && (once ? !early : workers.stream().allMatch(SourceWorker::stoppedCleanly));
  }

  private SourceWorker worker(SourceWorker.Source source, PipelineListener listener) {
    PipelineTask task = new PipelineTask(source.id(), null, null, listener, InstantSource.system());
    task.maxLag = maxLag;
    tasks.add(task);
    return new SourceWorker(source, lake, () -> shares(SHARES_OF_A_SOURCE), stateDirectory, task);
  }

  private Resources shares(int count) {
    return new Resources(
        MemoryBudget.of(new ByteSize(count * share)),
        resources.threads(),
        resources.spillDirectory());
  }

  /** Waits for the work, or for a request to stop. Returns whether that was an interrupt. */
  private boolean awaitOrStop(CompletableFuture<?> work) {
    try {
      CompletableFuture.anyOf(work, stopped).get();
      return false;
    } catch (InterruptedException | ExecutionException e) {
      stop();
      return e instanceof InterruptedException;
    }
  }

  /** Gives each worker a thread. The result is complete when all of them have ended. */
  private <T> CompletableFuture<?> start(
      String role, List<T> workers, Consumer<T> work, PipelineListener listener) {
    List<CompletableFuture<?>> ends = new ArrayList<>();
    for (T worker : workers) {
      String name = role + ends.size();
      ends.add(
          CompletableFuture.runAsync(() -> work.accept(worker), task -> Task.spawn(name, task::run))
              .exceptionally(
                  error -> {
                    // Workers outlive their failures. One that could not is left to whatever
                    // restarts the process.
                    broken = true;
                    stop();
                    listener.warn("sluice-" + name + " has ended: " + error.getCause());
                    return null;
                  }));
    }
    return CompletableFuture.allOf(ends.toArray(CompletableFuture<?>[]::new));
  }

  /** Gathers the sources and the deliveries. */
  public static final class Builder {
    private final Map<String, SourceWorker.Source> sources = new LinkedHashMap<>();

    /** By the name of their thread, or each by itself. */
    private final Map<Object, List<PipelineDelivery>> deliveries = new LinkedHashMap<>();

    private @Nullable Duration maxLag;

    private Builder() {}

    /**
     * How far a database's table or a target may be behind, before the pipeline is unhealthy. By
     * default two minutes, and twice the longest intervals of commits and deliveries.
     */
    public Builder maxLag(Duration time) {
      check(time.compareTo(Duration.ZERO) > 0, "max-lag must be more than nothing.");
      maxLag = time;
      return this;
    }

    private Duration lagLimit() {
      Duration commits =
          sources.values().stream()
              .map(each -> each.options().commitInterval())
              .max(Comparator.naturalOrder())
              .orElse(Duration.ZERO);
      Duration rounds =
          deliveries.values().stream()
              .flatMap(List::stream)
              .map(each -> each.interval)
              .max(Comparator.naturalOrder())
              .orElse(Duration.ZERO);
      return maxLag != null ? maxLag : commits.plus(rounds).multipliedBy(2).plusMinutes(2);
    }

    /**
     * Adds a source, whose tables are maintained between its batches. Unless its options say {@code
     * follow}, it ends with its input.
     */
    public Builder source(
        EventSource events, IngestOptions options, MaintenanceOptions maintenance) {
      return add(
          new SourceWorker.Source(events, options, requireNonNull(maintenance, "maintenance")));
    }

    /** Adds a source whose tables something else maintains. */
    public Builder unmaintainedSource(EventSource events, IngestOptions options) {
      return add(new SourceWorker.Source(events, options, null));
    }

    private Builder add(SourceWorker.Source source) {
      check(
          sources.putIfAbsent(source.id(), source) == null,
          "An earlier source has the same name. Merge the two, or give one a --source-id.");
      return this;
    }

    public Builder delivery(PipelineDelivery delivery) {
      deliveries
          .computeIfAbsent(
              delivery.thread != null ? delivery.thread : delivery, key -> new ArrayList<>())
          .add(delivery);
      return this;
    }

    /** How many sources and delivery threads work at once. */
    public int workers() {
      return sources.size() + groups().stream().mapToInt(DeliveryScheduler.Group::threads).sum();
    }

    /** The smallest budget that {@link #build} takes. */
    public ByteSize leastMemory() {
      return new ByteSize(shares() * LEAST_SHARE.bytes());
    }

    private int shares() {
      return SHARES_OF_A_SOURCE * sources.size()
          + SHARES_OF_A_DELIVERY_THREAD * (workers() - sources.size());
    }

    private List<DeliveryScheduler.Group> groups() {
      return deliveries.values().stream()
          .map(
              group ->
                  new DeliveryScheduler.Group(
                      List.copyOf(group),
                      group.get(0).thread == null && Namespaces.isNamespace(group.get(0).table)
                          ? 2
                          : 1,
                      lagLimit()))
          .toList();
    }

    /**
     * Connects to nothing yet.
     *
     * @param resources the memory is divided: three shares for a source, and two for each thread
     *     that delivers. Each of the {@link #workers} may use all of the threads
     * @param stateDirectory as for an {@link Ingester} and a {@link Deliverer}
     */
    public Pipeline build(Lake lake, Resources resources, Path stateDirectory) {
      check(workers() > 0, "The pipeline has nothing to do. Give it sources or deliveries.");
      if (resources.memory().available().bytes() < leastMemory().bytes()) {
        throw new SluiceException(
            ErrorCode.BUDGET_TOO_SMALL,
            "These sources and deliveries need %s for buffers, and have %s. Raise --memory."
                .formatted(leastMemory(), resources.memory().available()));
      }
      return new Pipeline(this, lake, resources, stateDirectory);
    }
  }
}
