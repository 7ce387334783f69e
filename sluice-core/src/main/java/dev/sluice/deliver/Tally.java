package dev.sluice.deliver;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Adds up a round as it goes. Thread-safe. */
final class Tally {
  private static final int MOST_LABELS = 100;

  private final List<String> labels = new ArrayList<>();
  private boolean fullReload;
  private long windows;
  private long snapshots;
  private long addedFiles;
  private long rows;
  private long bytes;
  private long chunks;

  private record Result(
      Optional<Cursor> from,
      Cursor to,
      boolean fullReload,
      long windows,
      long snapshots,
      long addedFiles,
      long rows,
      long bytes,
      long chunks,
      List<String> labels)
      implements DeliveryResult {}

  synchronized void add(Receipt chunk) {
    chunks++;
    rows += chunk.rowsSent();
    bytes += chunk.bytesSent();
    chunk.labels().stream().limit(MOST_LABELS - labels.size()).forEach(labels::add);
  }

  synchronized void add(OpenWindow window) {
    windows++;
    fullReload |= window.kind() == Window.Kind.RELOAD;
    snapshots += window.snapshots();
    addedFiles += window.plan().counts().addedFiles();
  }

  /** Takes in a window that has ended. One that is rolled back and planned anew must not count. */
  synchronized void add(Tally window) {
    fullReload |= window.fullReload;
    windows += window.windows;
    snapshots += window.snapshots;
    addedFiles += window.addedFiles;
    rows += window.rows;
    bytes += window.bytes;
    chunks += window.chunks;
    window.labels.stream().limit(MOST_LABELS - labels.size()).forEach(labels::add);
  }

  synchronized DeliveryResult result(Optional<Cursor> from, Cursor to) {
    return new Result(
        from,
        to,
        fullReload,
        windows,
        snapshots,
        addedFiles,
        rows,
        bytes,
        chunks,
        List.copyOf(labels));
  }
}
