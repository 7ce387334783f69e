package dev.sluice.cli.internal.load;

import dev.sluice.cli.internal.output.Console;
import dev.sluice.load.LoadPreview;
import dev.sluice.load.LoadResult;
import java.io.IOException;
import java.util.Map;

/** One table's load, or its dry run. */
public record LoadOutcome(String table, LoadResult result, double seconds) {
  /** The start is a reading of {@link System#nanoTime}. */
  public static LoadOutcome since(long start, String table, LoadResult result) {
    return new LoadOutcome(table, result, (System.nanoTime() - start) / 1e9);
  }

  public Map<String, Object> json() throws IOException {
    return result instanceof LoadPreview preview
        ? PreviewReport.json(table, preview)
        : LoadReport.json(table, result, seconds);
  }

  public void print(Console console) throws IOException {
    LoadReport.printInputs(console, result);
    if (result.filesLoaded().isEmpty()) {
      console.print("Nothing new to load into %s. To load these files again, add --force.", table);
    } else if (result instanceof LoadPreview preview) {
      PreviewReport.print(console, table, preview);
    } else {
      LoadReport.print(console, table, result, seconds);
    }
  }
}
