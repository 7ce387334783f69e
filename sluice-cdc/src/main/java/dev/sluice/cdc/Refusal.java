package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;

/**
 * Why a table is set aside, and when it is next tried. Each try may cost a copy, so they thin out.
 */
final class Refusal {
  private static final long FIRST_PAUSE = Duration.ofSeconds(5).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofMinutes(15).toNanos();

  /** The refusals that concern one table alone. */
  private static final Set<ErrorCode> OF_ONE_TABLE =
      EnumSet.of(
          ErrorCode.BAD_EVENT,
          ErrorCode.SCHEMA_REFUSED,
          ErrorCode.SNAPSHOT_NEEDED,
          ErrorCode.TABLE_MISMATCH,
          ErrorCode.HISTORY_UNKNOWN,
          ErrorCode.SOURCE_REFUSED);

  private SluiceException cause;
  private long pause = FIRST_PAUSE;
  private long nextTry = System.nanoTime();
  private boolean trying;

  /** It is due for a try. */
  Refusal(SluiceException cause) {
    this.cause = cause;
  }

  static boolean isOfOneTable(SluiceException error) {
    return OF_ONE_TABLE.contains(error.code());
  }

  SluiceException cause() {
    return cause;
  }

  /** The table stays aside for a pause. */
  void failed(SluiceException error) {
    cause = error;
    trying = false;
    nextTry = System.nanoTime() + pause;
    pause = Math.min(2 * pause, LONGEST_PAUSE);
  }

  /** The table stays aside for as long as each look at the catalog says so. */
  void blocked(SluiceException error) {
    cause = error;
    trying = false;
    nextTry = System.nanoTime();
  }

  boolean isDue() {
    return !trying && System.nanoTime() - nextTry >= 0;
  }

  void beginTry() {
    trying = true;
  }

  boolean isTrying() {
    return trying;
  }
}
