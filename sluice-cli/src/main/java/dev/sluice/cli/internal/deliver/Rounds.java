package dev.sluice.cli.internal.deliver;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.cli.internal.command.TableResults;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.cli.internal.output.ProgressDisplay;
import dev.sluice.connector.Json;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TableSink;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;

/** Delivers tables one after another, once or again and again. Following holds each one's state. */
final class Rounds implements Closeable {
  /** A hundred would fill the screen. */
  private static final int LABELS_ON_A_TERMINAL = 3;

  private final Invocation sluice;
  private final Console console;
  private final Deliverer deliverer;
  private final Function<TableIdentifier, TableSink> sinks;
  private final DeliveryOptions options;
  private final boolean many;
  private final Map<TableIdentifier, Open> open = new HashMap<>();

  private record Open(Delivery delivery, String target) {}

  /** With many tables, one that fails does not stop the others. */
  Rounds(
      Invocation sluice,
      Deliverer deliverer,
      Function<TableIdentifier, TableSink> sinks,
      DeliveryOptions options,
      boolean many) {
    this.sluice = sluice;
    this.console = sluice.console();
    this.deliverer = deliverer;
    this.sinks = sinks;
    this.options = options;
    this.many = many;
  }

  /** Returns the exit status. */
  int once(List<TableIdentifier> tables) throws IOException {
    TableResults results = new TableResults(sluice, many);
    for (TableIdentifier table : tables) {
      results.add(table, () -> deliverAndReport(table));
    }
    return results.finish("deliveries");
  }

  private TableResults.Result deliverAndReport(TableIdentifier table) throws IOException {
    Open delivery = open(table);
    DeliveryResult result;
    // An open journal takes memory outside the heap, and there may be thousands.
    try (Delivery closing = delivery.delivery()) {
      result = run(table, delivery);
    }
    if (!sluice.json()) {
      DeliveryReport.print(console, table, delivery.target(), result);
    }
    return new TableResults.Result(DeliveryReport.json(table, delivery.target(), result), 0);
  }

  /** Runs until the thread is interrupted, or its one table is refused. Failures are retried. */
  int follow(Supplier<List<TableIdentifier>> listing, Duration interval) throws IOException {
    while (!Thread.currentThread().isInterrupted()) {
      long started = System.nanoTime();
      try {
        List<TableIdentifier> tables = Failures.explaining(listing::get);
        Set<TableIdentifier> gone = new HashSet<>(open.keySet());
        tables.forEach(gone::remove);
        for (TableIdentifier dropped : gone) {
          requireNonNull(open.remove(dropped)).delivery().close();
        }
        for (TableIdentifier table : tables) {
          attempt(table);
        }
      } catch (SluiceException e) {
        if (e.code().kind() != ErrorCode.Kind.FAILED) {
          throw e;
        }
        sluice.warn("", e);
      }
      try {
        TimeUnit.NANOSECONDS.sleep(interval.toNanos() - (System.nanoTime() - started));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    return 0;
  }

  private void attempt(TableIdentifier table) {
    try {
      run(table, open.computeIfAbsent(table, this::open));
    } catch (SluiceException e) {
      if (!many) {
        throw e;
      }
      sluice.warn(table + ": ", e);
    }
  }

  private Open open(TableIdentifier table) {
    TableSink sink = sinks.apply(table);
    return new Open(deliverer.open(table, sink, options), sink.address());
  }

  private DeliveryResult run(TableIdentifier table, Open delivery) {
    long started = System.nanoTime();
    DeliveryResult result;
    try (ProgressDisplay progress = sluice.progress()) {
      result = delivery.delivery().run(progress);
    } catch (SluiceException e) {
      // A person at a terminal is about to read the same in words.
      if (!console.terminal()) {
        log(
            new TreeMap<>(
                Map.of(
                    "table",
                    table.toString(),
                    "target",
                    delivery.target(),
                    "full_reload",
                    e.code() == ErrorCode.FULL_RELOAD_NEEDED,
                    "error",
                    e.code())),
            started);
      }
      throw e;
    }
    Map<String, Object> fields = DeliveryReport.json(table, delivery.target(), result);
    if (console.terminal()) {
      fields.put("labels", result.labels().stream().limit(LABELS_ON_A_TERMINAL).toList());
    }
    log(fields, started);
    return result;
  }

  private void log(Map<String, Object> fields, long started) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    line.putAll(fields);
    line.put("seconds", Figures.secondsSince(started));
    console.err().println(Json.text(line));
  }

  @Override
  public void close() throws IOException {
    try (Closer closer = new Closer()) {
      open.values().forEach(each -> closer.add(each.delivery()));
    }
  }
}
