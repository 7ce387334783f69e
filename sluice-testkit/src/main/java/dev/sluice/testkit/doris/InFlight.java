package dev.sluice.testkit.doris;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Server threads whose work a test would otherwise race with. */
final class InFlight {
  private static final Duration PATIENCE = Duration.ofMillis(500);

  private final Set<Thread> threads = new HashSet<>();

  synchronized void enter() {
    threads.add(Thread.currentThread());
  }

  synchronized void leave() {
    threads.remove(Thread.currentThread());
    notifyAll();
  }

  /** Waits for the other threads, but not for long: a live client can hold one for ever. */
  synchronized void await() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    int own = threads.contains(Thread.currentThread()) ? 1 : 0;
    try {
      while (threads.size() > own && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
