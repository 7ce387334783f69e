package dev.sluice.doris.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Window;
import dev.sluice.doris.internal.client.StreamLoad;
import dev.sluice.doris.internal.table.DorisTable;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds a sequence column that only SQL would show. Doris refuses a load that names one unless the
 * table has one, so an empty load tells. A table that is given one later refuses every load.
 */
final class SequenceCheck {
  private SequenceCheck() {}

  static void run(Cluster cluster, Window window, String name, DorisTable table)
      throws IOException {
    if (table.sequence() != DorisTable.Sequence.UNKNOWN || window.kind() == Window.Kind.NEXT) {
      return;
    }
    StreamLoad.Load empty =
        StreamLoad.Load.empty(
            name, Labels.of(cluster.target(), window).window(window.number()) + "_seq");
    Map<String, String> headers = new TreeMap<>(empty.headers());
    headers.put(
        "function_column.sequence_col", table.columns().get(0).name().replaceAll("\\W", "_"));
    try {
      cluster
          .loads()
          .run(
              new StreamLoad.Load(name, empty.label(), headers, empty.body(), 0),
              false,
              StreamLoad.Forgotten.HARMLESS);
    } catch (SluiceException e) {
      if (String.valueOf(e.getMessage()).contains("no sequence column")) {
        return;
      }
      throw e;
    }
    throw new SluiceException(
        ErrorCode.TARGET_MISMATCH,
        cluster.target()
            + " has a sequence column, by which it would ignore deletes and some updates. Deliver"
            + " to a table without one.");
  }
}
