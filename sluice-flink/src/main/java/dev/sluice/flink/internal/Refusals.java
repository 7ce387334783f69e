package dev.sluice.flink.internal;

import dev.sluice.ErrorCode;
import dev.sluice.OptionNames;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** Tells Flink which failures a restart cannot mend, in the names of the user's options. */
public record Refusals(OptionNames names) {
  /** A refusal ends the job with its message. Anything else is left to the restart strategy. */
  public RuntimeException forFlink(Exception failure) {
    // Flink's own, such as a cancellation, must reach it as they are.
    if (failure instanceof RuntimeException own
        && own.getClass().getName().startsWith("org.apache.flink.")) {
      return own;
    }
    SluiceException explained = Failures.explain(failure).withNames(names);
    // A fenced committer may be one that a restart has outlived, and a catalog's refusal a token
    // that has just expired.
    boolean lasting =
        explained.code().kind() != ErrorCode.Kind.FAILED
            && explained.code() != ErrorCode.FENCED
            && explained.code() != ErrorCode.LAKE_REFUSED;
    return lasting ? new SuppressRestartsException(explained) : explained;
  }

  public void run(Database.Work work) {
    try {
      work.run();
    } catch (IOException | RuntimeException e) {
      throw forFlink(e);
    }
  }
}
