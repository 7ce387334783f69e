package dev.sluice.deliver;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.verify.Verification;
import dev.sluice.verify.internal.Comparison;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Brings sinks up to date with the tables of a lake. Every method throws {@link SluiceException}
 * for every failure and refusal.
 */
public final class Deliverer {
  private final Lake lake;
  private final Resources resources;
  private final Path stateDirectory;

  /** The state directory holds a journal for each source and target, and must not be lost. */
  public Deliverer(Lake lake, Resources resources, Path stateDirectory) {
    this.lake = requireNonNull(lake, "lake");
    this.resources = requireNonNull(resources, "resources");
    this.stateDirectory = stateDirectory.toAbsolutePath();
  }

  /** Runs one round. */
  public DeliveryResult deliver(
      TableIdentifier table, TableSink sink, DeliveryOptions options, Progress progress) {
    return Failures.explaining(
        () -> {
          try (Delivery delivery = open(table, sink, options)) {
            return delivery.run(progress);
          }
        });
  }

  /** Takes a delivery's state, for any number of rounds. */
  public Delivery open(TableIdentifier table, TableSink sink, DeliveryOptions options) {
    return Failures.explaining(
        () -> {
          lake.table(table);
          return of(
              table, sink, options, Journal.acquire(stateDirectory, Journal.Owner.of(table, sink)));
        });
  }

  private Delivery of(
      TableIdentifier table, TableSink sink, DeliveryOptions options, Journal journal) {
    return new Delivery(
        journal,
        new TableSource(lake, table, sink.address(), options, journal),
        sink,
        options,
        resources);
  }

  /**
   * Delivers a caller's own window. Sending the last one again, with the same rows, does nothing.
   */
  public DeliveryResult deliver(
      TaggedRows rows, TableSink sink, DeliveryOptions options, Progress progress) {
    return Failures.explaining(
        () -> {
          try (Journal journal =
                  Journal.acquire(
                      stateDirectory, new Journal.Owner(rows.sourceId, List.of(), sink.address()));
              Workspace workspace = new Workspace(resources, progress)) {
            return new Delivery(
                    journal,
                    new TaggedSource(rows, options, journal, workspace),
                    sink,
                    options,
                    resources)
                .run(progress);
          }
        });
  }

  /** Plans the next window, reading no row and changing nothing. */
  public DeliveryPlan plan(TableIdentifier table, TableSink sink, DeliveryOptions options) {
    return Failures.explaining(
        () -> {
          try (Workspace workspace = new Workspace(resources, Progress.NONE)) {
            return of(
                    table,
                    sink,
                    options,
                    Journal.copy(
                        stateDirectory, Journal.Owner.of(table, sink), workspace.newDatabase()))
                .plan(workspace);
          }
        });
  }

  /**
   * Compares a Doris, DuckDB or MySQL target with the snapshot that it was last sent, and changes
   * nothing. The rounds of a running delivery fail meanwhile, and are safe to try again.
   */
  public Verification verify(TableIdentifier table, TableSink sink, Progress progress) {
    return Failures.explaining(
        () -> {
          lake.table(table);
          Journal.Owner owner = Journal.Owner.of(table, sink);
          try (DirectoryLock turn = TargetLock.await(owner.folder(stateDirectory), progress);
              Workspace workspace = new Workspace(resources, progress);
              Journal journal = Journal.copy(stateDirectory, owner, workspace.newDatabase());
              TableSink.Session session = sink.open(journal.sinkNotes())) {
            TargetCheck check = new TargetCheck(lake.table(table), sink, session, journal);
            return check.compare(check.cursor(), Comparison.Mends.NONE, workspace);
          }
        });
  }

  /**
   * Compares as {@link #verify} does, and delivers the keys that differ. It takes the delivery's
   * state. If it is killed, the next round finishes the repair or drops all of it.
   *
   * @return what was found before the repair
   */
  public Verification repair(
      TableIdentifier table, TableSink sink, DeliveryOptions options, Progress progress) {
    return Failures.explaining(
        () -> {
          try (Delivery delivery = open(table, sink, options)) {
            return delivery.repair(lake.table(table), progress);
          }
        });
  }

  /** Every delivery in the state directory, running or not. */
  public List<DeliveryStatus> status() {
    return Failures.explaining(
        () -> {
          List<DeliveryStatus> all = new ArrayList<>();
          Journal.forEach(
              stateDirectory,
              (folder, state, database) ->
                  all.add(
                      StatusReport.of(state, Journal.lastActive(state, database), folder, lake)));
          return all;
        });
  }

  /** Answers a {@link ErrorCode#LOAD_IN_DOUBT}: whether the target has the rows of that load. */
  public void settle(String label, boolean loaded) {
    List<Path> asking = new ArrayList<>();
    Failures.explaining(
        () -> {
          Journal.forEach(
              stateDirectory,
              (folder, state, database) -> {
                if (Journal.answer(database, label, loaded)) {
                  asking.add(folder);
                }
              });
          return asking;
        });
    if (asking.isEmpty()) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "No delivery in %s is in doubt about the label %s. Check the label and --state-dir."
              .formatted(stateDirectory, ValueText.quote(label)));
    }
  }
}
