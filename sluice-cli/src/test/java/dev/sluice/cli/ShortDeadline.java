package dev.sluice.cli;

import dev.sluice.connector.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Shortens the deadline of this process's new connections, until it is closed. */
record ShortDeadline(Duration limit) implements AutoCloseable {
  ShortDeadline {
    System.setProperty(Deadline.PROPERTY, Long.toString(limit.toMillis()));
  }

  /** An environment that gives another process the same deadline. */
  Map<String, String> passedOn(Map<String, String> environment) {
    Map<String, String> all = new HashMap<>(environment);
    all.put("JDK_JAVA_OPTIONS", "-D" + Deadline.PROPERTY + "=" + limit.toMillis());
    return all;
  }

  /** Long enough for a connection to be cut, if it is going to be. */
  long outlastingSeconds() {
    return limit.toSeconds() * 2;
  }

  @Override
  public void close() {
    System.clearProperty(Deadline.PROPERTY);
  }
}
