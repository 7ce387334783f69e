package dev.sluice.capture.internal.postgres;

import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/**
 * When a table was read. Of two changes to a row, it never shows the later without the earlier: the
 * log would undo the one by giving the other.
 *
 * @param snapshot null on a standby, which does not say which transactions a snapshot shows
 * @param replayed how far a standby had replayed the log before the reading, which may show more
 */
record Moment(String text, @Nullable TransactionSnapshot snapshot, long replayed) {
  /** The text is a snapshot or a place in the log, as the server prints them. */
  static Moment parse(String text) {
    return text.contains("/")
        ? new Moment(text, null, LogSequenceNumber.valueOf(text).asLong())
        : new Moment(text, TransactionSnapshot.parse(text), 0);
  }

  /** Whether it shows a transaction, whose commit begins at that place in the log. */
  boolean shows(long transaction, long commit) {
    return snapshot != null ? snapshot.shows(transaction) : commit < replayed;
  }
}
