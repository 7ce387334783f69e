package dev.sluice.doris.internal.client;

import java.util.regex.Pattern;

/** Doris did not run a statement. The message is its own, scrubbed. */
public final class SqlRefused extends Exception {
  /** Whole phrases, since Doris's messages quote the names of tables and columns. */
  static final String DENIAL = "(access|command|permission) denied|privilege\\(s\\)";

  private static final long serialVersionUID = 1L;
  private static final Pattern DENIED = Pattern.compile(DENIAL, Pattern.CASE_INSENSITIVE);

  private final boolean denied;

  /** It is a denial if its code says so, or its words. */
  SqlRefused(String reason, boolean deniedByCode) {
    super(reason);
    this.denied = deniedByCode || DENIED.matcher(reason).find();
  }

  /** Whether the account lacks the right, as opposed to the statement failing. */
  public boolean isDenied() {
    return denied;
  }

  /** Whether a background job is running on the table. */
  boolean isBusy() {
    return String.valueOf(getMessage()).contains(" is not NORMAL");
  }
}
