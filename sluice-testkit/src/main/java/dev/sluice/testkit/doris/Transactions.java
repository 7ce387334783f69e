package dev.sluice.testkit.doris;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One database's transactions and its memory of their labels. */
final class Transactions {
  private static final Duration PRECOMMIT_TIMEOUT = Duration.ofHours(1);

  private final Cluster cluster;
  private final Map<String, Transaction> newest = new HashMap<>();
  private final List<Transaction> unpublished = new ArrayList<>();
  private final Deque<Transaction> finished = new ArrayDeque<>();

  Transactions(Cluster cluster) {
    this.cluster = cluster;
  }

  String stateOf(String label) {
    evict();
    Transaction transaction = newest.get(label);
    return transaction == null ? "UNKNOWN" : transaction.state.name();
  }

  /** A client's look at a label, which brings its settling closer. */
  String poll(String label) {
    cluster.pending.polled(subject(label));
    return stateOf(label);
  }

  void later(String label, Runnable action) {
    cluster.pending.add(subject(label), action);
  }

  @Nullable Transaction holder(String label) {
    Transaction transaction = newest.get(label);
    return transaction == null || transaction.state == Transaction.State.ABORTED
        ? null
        : transaction;
  }

  Transaction find(String id, String label) {
    evict();
    return newest.values().stream()
        .filter(each -> id.isEmpty() ? each.label.equals(label) : id.equals(Long.toString(each.id)))
        .findFirst()
        .orElseThrow(() -> new DorisException("transaction [" + id + label + "] not found"));
  }

  Transaction begin(String label, Duration timeout) {
    Transaction transaction = new Transaction(cluster.nextId(), label, cluster.now().plus(timeout));
    newest.put(label, transaction);
    return transaction;
  }

  void precommit(Transaction transaction) {
    transaction.state = Transaction.State.PRECOMMITTED;
    transaction.time = cluster.now().plus(PRECOMMIT_TIMEOUT);
  }

  void commit(Transaction transaction) {
    if (transaction.isOpen()) {
      Write write = Objects.requireNonNull(transaction.write);
      write.storage().committed(write, transaction.label);
      transaction.state = Transaction.State.COMMITTED;
      unpublished.add(transaction);
      // A late request under this label would now be turned away.
      cluster.pending.discard(subject(transaction.label));
    }
  }

  /** Versions become visible in commit order, so earlier commits to the table go first. */
  void publish(Transaction transaction) {
    if (transaction.state != Transaction.State.COMMITTED) {
      return;
    }
    Storage storage = Objects.requireNonNull(transaction.write).storage();
    for (Transaction each :
        List.copyOf(unpublished.subList(0, unpublished.indexOf(transaction) + 1))) {
      Write write = Objects.requireNonNull(each.write);
      if (write.storage().equals(storage)) {
        storage.apply(write);
        unpublished.remove(each);
        finish(each, Transaction.State.VISIBLE);
      }
    }
  }

  void commitAndPublish(Transaction transaction) {
    commit(transaction);
    publish(transaction);
  }

  void abort(Transaction transaction) {
    if (transaction.isOpen()) {
      finish(transaction, Transaction.State.ABORTED);
    }
  }

  void timeOut() {
    for (Transaction transaction : List.copyOf(newest.values())) {
      if (cluster.now().isAfter(transaction.time)) {
        abort(transaction);
      }
    }
  }

  void forget(String label) {
    finished.remove(newest.remove(label));
  }

  void forgetFinished() {
    while (!finished.isEmpty()) {
      forgetOldest();
    }
  }

  private void finish(Transaction transaction, Transaction.State state) {
    transaction.state = state;
    transaction.time = cluster.now();
    transaction.write = null;
    transaction.finished.countDown();
    finished.add(transaction);
    evict();
  }

  private void evict() {
    LocalDateTime cutoff = cluster.now().minus(cluster.settings.labelLifetime);
    while (!finished.isEmpty()
        && (finished.size() > cluster.settings.labelLimit
            || finished.getFirst().time.isBefore(cutoff))) {
      forgetOldest();
    }
  }

  private void forgetOldest() {
    Transaction oldest = finished.removeFirst();
    newest.remove(oldest.label, oldest);
  }

  private Object subject(String label) {
    return List.of(this, label);
  }
}
