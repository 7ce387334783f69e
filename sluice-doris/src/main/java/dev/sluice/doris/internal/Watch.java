package dev.sluice.doris.internal;

import dev.sluice.deliver.Window;

/**
 * Remembers that this process sent the last window. Its state cannot have been restored since, and
 * each idle round looks for a rival's fence, so it needs no other proof.
 */
public final class Watch {
  private String incarnation = "";
  private long window;

  synchronized void began(Window begun) {
    incarnation = begun.incarnation();
    window = begun.number();
  }

  synchronized boolean covers(Window next) {
    return incarnation.equals(next.incarnation())
        && (next.number() == window || next.number() == window + 1);
  }
}
