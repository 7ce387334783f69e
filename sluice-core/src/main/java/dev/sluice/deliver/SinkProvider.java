package dev.sluice.deliver;

import dev.sluice.connector.Provider;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;

/** Makes the sinks that {@code deliver}, {@code verify} and a pipeline file name by address. */
public interface SinkProvider extends Provider {
  /**
   * Connects to nothing yet. Secrets come from the environment, and no message repeats the address.
   *
   * @param table the lake's, or {@code db.*} when only the sink's address is wanted, to show
   */
  TableSink sink(String address, TableIdentifier table, Map<String, String> environment);
}
