package dev.sluice.capture.internal.postgres;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A snapshot: it shows the transactions below {@code end} that are not in {@code running}. A
 * standby lists none as running, so there only {@code oldest} holds.
 *
 * @param oldest every transaction below this has ended
 */
record TransactionSnapshot(String text, long oldest, long end, Set<Long> running) {
  static TransactionSnapshot now(Session session) throws SQLException {
    return parse(session.text("SELECT pg_current_snapshot()"));
  }

  static TransactionSnapshot parse(String text) {
    String[] numbers = text.split("[:,]+", -1);
    Set<Long> running =
        Arrays.stream(numbers)
            .skip(2)
            .filter(number -> !number.isEmpty())
            .map(Long::valueOf)
            .collect(Collectors.toUnmodifiableSet());
    return new TransactionSnapshot(
        text, Long.parseLong(numbers[0]), Long.parseLong(numbers[1]), running);
  }

  /** The log has only the low 32 bits of a transaction's number, which is never 2^31 from now. */
  boolean shows(long transaction) {
    long whole = end + (int) (transaction - end);
    return whole < end && !running.contains(whole);
  }
}
