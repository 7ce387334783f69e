package dev.sluice.doris.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.Window;
import dev.sluice.doris.internal.client.Connecting;
import dev.sluice.doris.internal.client.Frontends;
import dev.sluice.doris.internal.client.StreamLoad;
import java.io.IOException;
import java.util.Optional;

/**
 * Lets only one copy of a delivery's state send a window, using nothing but empty loads.
 *
 * <p>A single label would not do: after a lost reply nobody knows whose it is. So a deliverer takes
 * tickets until one is certainly its own, sees that nobody has said "go", says "go", and sees that
 * nobody has taken the next ticket. Of two rivals, at least one notices the other.
 *
 * <p>A first window has no incarnation in common with its rival. Its labels are numbered by
 * generation instead, and one more label says that a generation has ended.
 */
final class Fence {
  private static final String TICKET = "fence/ticket";
  private static final String HELD = "fence/held";
  private static final String GENERATION = "fence/generation";
  private static final String GO = "_go";
  private static final String END = "_end";

  private final Cluster cluster;
  private final Window window;
  private final Labels labels;

  Fence(Cluster cluster, Window window) {
    this.cluster = cluster;
    this.window = window;
    this.labels = Labels.of(cluster.target(), window);
  }

  boolean isHeld() throws IOException {
    return window.notes().get(HELD).isPresent();
  }

  private boolean isFirst() {
    return window.kind() != Window.Kind.NEXT;
  }

  /** Refuses if the labels show that someone else has sent this window, or a later one. */
  void check() throws IOException {
    boolean ours = isFirst() || window.notes().get(TICKET).isPresent();
    Optional<Long> generation =
        Cluster.number(isFirst() ? window.notes() : cluster.notes(), GENERATION);
    checkNotTaken(cluster, labels, ours ? window.number() + 1 : window.number(), generation);
  }

  /** The same between windows. */
  static void check(Cluster cluster, Cursor cursor) throws IOException {
    checkNotTaken(
        cluster,
        new Labels(cluster.target(), cursor.sourceId(), cursor.incarnation()),
        cursor.windows() + 1,
        Cluster.number(cluster.notes(), GENERATION));
  }

  private static void checkNotTaken(
      Cluster cluster, Labels labels, long window, Optional<Long> generation) throws IOException {
    refuseIfKnown(cluster, labels.window(window) + GO);
    if (generation.isPresent()) {
      refuseIfKnown(cluster, labels.firstWindow(generation.get() + 1) + GO);
    }
  }

  private static void refuseIfKnown(Cluster cluster, String label) throws IOException {
    if (cluster.knows(label)) {
      throw new SluiceException(
          ErrorCode.STATE_STALE,
          "The label %s shows that another deliverer, or a newer copy of this state, has sent to %s. Use that one's state, or run with --full-reload."
              .formatted(label, cluster.target()));
    }
  }

  /** The empty loads go to the given table. */
  void take(String table) throws IOException {
    if (isHeld()) {
      return;
    }
    Optional<Long> won = Cluster.number(window.notes(), TICKET);
    long generation =
        won.isPresent() || !isFirst()
            ? Cluster.number(window.notes(), GENERATION).orElse(0L)
            : freeGeneration(table);
    String start = start(generation);
    long ticket = won.orElse(0L);
    if (won.isEmpty()) {
      refuseIfKnown(cluster, start + GO);
      ticket = winTicket(table, start);
      refuseIfKnown(cluster, start + GO);
      window.notes().put(GENERATION, Long.toString(generation));
      window.notes().put(TICKET, Long.toString(ticket));
    }
    cluster.mark(table, start + GO);
    refuseIfKnown(cluster, start + "_t" + (ticket + 1));
    cluster.finished(
        start + GO, cluster.frontends().state(start + GO) == Frontends.LabelState.VISIBLE);
    window.notes().put(HELD, "");
  }

  private String start(long generation) {
    return isFirst() ? labels.firstWindow(generation) : labels.window(window.number());
  }

  /**
   * Tickets of earlier attempts are passed over. One that this attempt spoils counts as a retry.
   */
  private long winTicket(String table, String start) throws IOException {
    Connecting connecting = cluster.connecting();
    int spoilt = 0;
    for (long ticket = 0; ; ticket++) {
      StreamLoad.Finished load = cluster.mark(table, start + "_t" + ticket);
      if (load.fresh() && load.discrepancy().isEmpty()) {
        return ticket;
      } else if (load.sent() && spoilt == connecting.retries()) {
        throw new SluiceException(
            ErrorCode.TARGET_FAILED,
            "Doris committed the empty load %s_t%d, but %s. No row was sent. Check what stands between Sluice and the backends, and run again."
                .formatted(start, ticket, load.discrepancy().orElse("its reply was lost")));
      } else if (load.sent()) {
        connecting.pause(spoilt++);
      }
    }
  }

  /** Whether Doris knows this state's ticket, and so every label of the window since. */
  boolean isRemembered() throws IOException {
    Optional<Long> ticket = Cluster.number(window.notes(), TICKET);
    return ticket.isPresent()
        && cluster.remembersSince(
            Optional.of(
                start(Cluster.number(window.notes(), GENERATION).orElseThrow())
                    + "_t"
                    + ticket.get()));
  }

  /** Only on the user's word is a generation that has not ended passed over. */
  private long freeGeneration(String table) throws IOException {
    for (long generation = 0; ; generation++) {
      String start = labels.firstWindow(generation);
      if (cluster.knows(start + END)) {
        continue;
      }
      if (cluster.knows(start + GO) && window.kind() != Window.Kind.FIRST) {
        cluster.mark(table, start + END);
      } else if (cluster.knows(start + GO)
          && !cluster.knows(labels.firstWindow(generation + 1) + GO)) {
        throw new SluiceException(
            ErrorCode.STATE_STALE,
            "The label %s shows that another first delivery into %s has begun and not ended. If it is still running, let it finish. Otherwise run with --full-reload."
                .formatted(start + GO, cluster.target()));
      } else if (!cluster.knows(labels.firstWindow(generation + 1) + GO)) {
        return generation;
      }
    }
  }

  /** Called when all of the window has arrived. */
  void release(String table) throws IOException {
    if (isFirst()) {
      String generation = window.notes().get(GENERATION).orElseThrow();
      cluster.mark(table, labels.firstWindow(Long.parseLong(generation)) + END);
      cluster.notes().put(GENERATION, generation);
    }
  }
}
