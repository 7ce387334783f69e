package dev.sluice.bench;

import dev.sluice.connector.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The stored figures of each group of {@code speed}, so that one group can be run again alone. */
final class Headlines {
  private static final List<String> GROUPS = List.of("load", "ingest", "deliver");

  private Headlines() {}

  static void store(Workbench bench, String group, Results results, List<String> runs)
      throws IOException {
    List<SpeedChart.Point> points =
        runs.stream()
            .map(
                name ->
                    new SpeedChart.Point(
                        name, results.medianSeconds(name), results.peakMebibytes(name)))
            .toList();
    Files.write(file(bench, group), Json.write(new SpeedChart.Panel(group, points)));
  }

  /** Only figures at scale 1 may replace the README's chart. */
  static void draw(Workbench bench, Report report) throws IOException {
    List<SpeedChart.Panel> panels = new ArrayList<>();
    for (String group : GROUPS) {
      Path file = file(bench, group);
      if (!Files.exists(file)) {
        throw new IOException("The chart lacks figures at this scale. Run speed/" + group + ".");
      }
      panels.add(Json.read(Files.readAllBytes(file), SpeedChart.Panel.class));
    }
    Path chart =
        bench.scale == 1
            ? bench.checkout.resolve("docs/speed.svg")
            : bench.resultFile("speed", "svg");
    Files.writeString(chart, SpeedChart.svg(panels));
    report.paragraph("Drew `" + bench.checkout.relativize(chart) + "`.");
  }

  private static Path file(Workbench bench, String group) throws IOException {
    return bench.resultFile("speed-" + group, "json");
  }
}
