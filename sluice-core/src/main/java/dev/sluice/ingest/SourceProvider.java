package dev.sluice.ingest;

import dev.sluice.connector.Provider;
import java.util.Map;

/** Makes the sources that {@code ingest} and a pipeline file name as {@code SCHEME://...}. */
public interface SourceProvider extends Provider {
  /**
   * Connects to nothing yet. Secrets come from the environment, and no message repeats the address.
   */
  EventSource source(String address, Map<String, String> environment);
}
