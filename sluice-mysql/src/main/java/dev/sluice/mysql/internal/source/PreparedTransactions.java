package dev.sluice.mysql.internal.source;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The XA transactions whose outcome is still to come, by their ids. */
final class PreparedTransactions {
  /** For the rows of all of them, and of the one that is being read. */
  private static final long MEMORY_BYTES = 4 << 20;

  private static final long CHECKPOINT_BYTES = 256 << 10;

  private final Map<String, XaTransaction> transactions = new TreeMap<>();

  /** The last to have ended. A bookmark before its outcome still needs it. */
  private String settled = "";

  private long settledAt;

  void restore(Map<String, XaTransaction.Stored> stored) {
    stored.forEach((xid, each) -> transactions.put(xid, XaTransaction.restore(each)));
  }

  /** What to store with a bookmark at that place. */
  Map<String, XaTransaction.Stored> storedAt(long place) {
    if (settledAt <= place) {
      forgetSettled();
    }
    Map<String, XaTransaction.Stored> stored = new TreeMap<>();
    long room = CHECKPOINT_BYTES;
    for (Map.Entry<String, XaTransaction> each : transactions.entrySet()) {
      stored.put(each.getKey(), each.getValue().store(room));
      room -= each.getValue().bytes() <= room ? each.getValue().bytes() : 0;
    }
    return stored;
  }

  /** Called as each new one begins. Returns how many bytes of rows it may hold. */
  long makeRoom() {
    forgetSettled();
    return MEMORY_BYTES - transactions.values().stream().mapToLong(XaTransaction::bytes).sum();
  }

  void add(String xid, XaTransaction transaction) {
    transactions.put(xid, transaction);
  }

  /** Ends a transaction. Null if it is not known what that one wrote. */
  @Nullable XaTransaction settle(String xid, long place) {
    forgetSettled();
    settled = xid;
    settledAt = place;
    return transactions.get(xid);
  }

  private void forgetSettled() {
    transactions.remove(settled);
    settled = "";
  }
}
