package dev.sluice.cdc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A database's committed changes. */
public interface Log extends AutoCloseable {
  /** The next entry, or null if none came in that time. */
  @Nullable LogEntry next(Duration wait) throws InterruptedException;

  /** Tells the database that the lake holds everything before a bookmark. Any thread may call. */
  void acknowledge(String bookmark);

  @Override
  void close();
}
