package dev.sluice.cdc.internal;

import java.io.InterruptedIOException;

/**
 * Lets a producer wait until its consumer has run out of work. A queue that is bounded in bytes
 * still takes one item of any size, and so does each stage around it. Behind this gate, large items
 * go through one at a time. Thread-safe.
 */
public final class IdleGate implements AutoCloseable {
  private long idleTimes;
  private boolean closed;

  /** The consumer has looked for work, and found none. */
  public synchronized void idle() {
    idleTimes++;
    notifyAll();
  }

  /** Waits for two such looks, since the first may have begun while work was on its way. */
  public synchronized void pass() throws InterruptedIOException {
    try {
      for (long awaited = idleTimes + 2; !closed && idleTimes < awaited; ) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (closed) {
      throw new InterruptedIOException("the consumer has gone");
    }
  }

  /** The consumer has gone, so passing fails. */
  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }
}
