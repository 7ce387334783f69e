package dev.sluice.load.internal.duplicates;

import dev.sluice.cells.Buffer;
import java.io.IOException;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the row at which one SQL {@code INSERT} for each row would fail. Thread-safe. */
final class FirstDuplicate implements Resolver {
  private volatile Losers.@Nullable Loss first;

  @Override
  public void resolve(KeyGroups group) throws IOException {
    long existing = group.nextExisting();
    long id = existing >= 0 ? group.id() : group.peekInput();
    Losers.Loss known = first;
    if (known == null || id <= known.id()) {
      Buffer key = new Buffer(0);
      key.add(group.key());
      offer(new Losers.Loss(id, existing >= 0 ? existing : group.id(), key));
    }
  }

  /** Of two keys that fail the same row, the one with the lower number is named. */
  private synchronized void offer(Losers.Loss loss) {
    Comparator<Losers.Loss> order =
        Comparator.comparingLong(Losers.Loss::id).thenComparingInt(Losers.Loss::keyNumber);
    if (first == null || order.compare(loss, first) < 0) {
      first = loss;
    }
  }

  Optional<Losers.Loss> found() {
    return Optional.ofNullable(first);
  }

  @Override
  public void close() {}
}
