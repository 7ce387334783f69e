package dev.sluice.internal.io;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** Closes things in reverse order. Later failures are attached to the first as suppressed. */
public final class Closer implements Closeable {
  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  public <T extends AutoCloseable> T add(T resource) {
    open.push(resource);
    return resource;
  }

  /** Hands everything to a new owner, so that a constructor cleans up only when it fails. */
  public Closer transfer() {
    Closer owner = new Closer();
    owner.open.addAll(open);
    open.clear();
    return owner;
  }

  @Override
  public void close() throws IOException {
    Throwable first = null;
    while (!open.isEmpty()) {
      try {
        open.pop().close();
      } catch (Exception | Error e) {
        if (first == null) {
          first = e;
        } else if (!first.equals(e)) {
          first.addSuppressed(e);
        }
      }
    }
    if (!(first instanceof Exception)
        || first instanceof IOException
        || first instanceof RuntimeException) {
      Workers.rethrow(first);
    } else {
      throw new IOException(first);
    }
  }
}
