package dev.sluice.bench;

import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.NAMESPACE;
import static dev.sluice.bench.Workbench.TABLE;
import static dev.sluice.bench.Workbench.check;

import dev.sluice.internal.io.LocalFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Times the compaction of many small files: at scale 1, three in each of 50,001 partitions. */
final class MaintainBenchmark {
  private static final String RUN = "maintain";
  private static final int LOADS = 3;
  private static final double MOST_SECONDS_FOR_A_THOUSAND = 2;
  private static final List<String> CHECKED = List.of("l_orderkey", "l_extendedprice", "l_comment");

  private final Workbench bench;
  private final Results results;

  MaintainBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void smallFiles(int rounds) throws IOException, InterruptedException {
    long files = 0;
    for (int round = 0; round < rounds; round++) {
      makeTable();
      Totals before = Totals.ofTables(bench.warehouse, NAMESPACE, CHECKED);
      Measurement run = Measurement.of(bench.sluice(MEMORY_MIB, "maintain", TABLE), bench.folder);
      results.add(RUN, run);
      check(run.count("files_skipped"), 0L);
      files = run.count("files_rewritten");
      check(Totals.ofTables(bench.warehouse, NAMESPACE, CHECKED), before);
    }
    results.printRuns();
    results.printTargets();
    results.judge(
        "Seconds for each 1,000 of " + Report.whole(files) + " files",
        results.medianSeconds(RUN) * 1000 / files,
        MOST_SECONDS_FOR_A_THOUSAND);
    results.judgePeak(RUN, MEMORY_MIB);
  }

  private void makeTable() throws IOException, InterruptedException {
    LocalFiles.deleteTree(bench.warehouse);
    List<String> options =
        List.of(
            "--schema",
            Workbench.schema(),
            "--partition-by",
            "truncate(4, l_partkey)",
            "--checksum=off",
            "--analyze=off");
    for (int part = 0; part < LOADS; part++) {
      bench.load(part(part), options);
    }
  }

  /** Every third row. */
  private Path part(int number) throws IOException {
    Path whole = LineItems.DISTINCT.file(bench.folder, bench.scale);
    return Inputs.cached(
        whole.resolveSibling("third-" + number + "-" + whole.getFileName()),
        out -> {
          try (BufferedReader lines = Files.newBufferedReader(whole)) {
            out.write(lines.readLine() + "\n");
            long row = 0;
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
              if (row++ % LOADS == number) {
                out.write(line + "\n");
              }
            }
          }
        });
  }
}
