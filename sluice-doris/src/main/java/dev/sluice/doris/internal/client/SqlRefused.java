package dev.sluice.doris.internal.client;

/** Doris did not run a statement. The message is its own, scrubbed. */
public final class SqlRefused extends Exception {
  private static final long serialVersionUID = 1L;

  private final boolean denied;

  SqlRefused(String reason, boolean denied) {
    super(reason);
    this.denied = denied;
  }

  /** Whether the account lacks the right, as opposed to the statement failing. */
  public boolean isDenied() {
    return denied;
  }
}
