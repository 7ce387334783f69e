package dev.sluice.simulation;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Holds threads up at random, so that workers overtake each other even on few cores. It also counts
 * the stages in which a second worker had something to do.
 */
record Scheduler(int threads, Trace trace) {
  private static final Pattern LATER_WORKER = Pattern.compile("sluice-(.+)-[1-9]\\d*");
  private static final int ONE_IN = 8;
  private static final int LONGEST_PAUSE_NANOS = 1_000_000;

  static String sharing(String stage) {
    return "several workers " + stage;
  }

  /** Called with no lock of the simulation's machine held. */
  void beforeOperation() {
    if (threads == 1) {
      return;
    }
    Matcher worker = LATER_WORKER.matcher(Thread.currentThread().getName());
    if (worker.matches()) {
      trace.count(sharing(worker.group(1)));
    }
    ThreadLocalRandom random = ThreadLocalRandom.current();
    if (random.nextInt(ONE_IN) == 0) {
      LockSupport.parkNanos(random.nextInt(LONGEST_PAUSE_NANOS));
    }
  }
}
