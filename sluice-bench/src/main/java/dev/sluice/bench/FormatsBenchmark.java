package dev.sluice.bench;

import static dev.sluice.bench.Workbench.BY_MONTH;
import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.check;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/** Times {@code load} on other formats and shapes than the reference's, in turn with a peer. */
final class FormatsBenchmark {
  /** An input, and the most that its load may take as a multiple of its peer's time. */
  enum Case {
    CSV(1.25),
    GZIP(1.25),
    /** Its peer is the load of the same rows from CSV. */
    DUMP(1.2),
    PARQUET(1.0),
    JSONL(0.8),
    TEXT(1.25),
    SPARSE(1.25),
    NESTED(1.25),
    NUMBERS(1.25);

    private final double limit;

    Case(double limit) {
      this.limit = limit;
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private interface Run {
    Measurement run() throws IOException, InterruptedException;
  }

  private final Workbench bench;
  private final Results results;
  private final Case chosen;
  private final int rounds;

  FormatsBenchmark(Workbench bench, Results results, Case chosen, int rounds) {
    this.bench = bench;
    this.results = results;
    this.chosen = chosen;
    this.rounds = rounds;
  }

  void run() throws IOException, InterruptedException, SQLException {
    switch (chosen) {
      case CSV -> export(Export.VISITS);
      case GZIP -> export(Export.VISITS, Inputs.gzipped(Export.VISITS.file(bench)));
      case DUMP -> dump();
      case PARQUET -> lineItems("parquet");
      case JSONL -> lineItems("json");
      case TEXT -> export(Export.ARTICLES);
      case SPARSE -> export(Export.SURVEYS);
      case NESTED -> export(Export.ORDERS);
      case NUMBERS -> export(Export.READINGS);
    }
  }

  private void export(Export export) throws IOException, InterruptedException, SQLException {
    export(export, export.file(bench));
  }

  /** Neither program is told any type. */
  private void export(Export export, Path input)
      throws IOException, InterruptedException, SQLException {
    List<String> options =
        List.of("--key", export.key, "--partition-by", "month(" + Export.TIME + ")");
    againstDuckDb(
        input,
        new DuckDbPeer.Task(DuckDbPeer.literal(input.toString()), export.key, Export.TIME),
        () -> bench.loadAlone(input, options));
  }

  /** The reference's job and rows, as DuckDB itself writes them in the format. */
  private void lineItems(String format) throws IOException, InterruptedException, SQLException {
    Path input = DuckDbPeer.convert(LineItems.REFERENCE.file(bench.folder, bench.scale), format);
    againstDuckDb(input, DuckDbPeer.Task.ofLineItems(input), () -> bench.loadNew(input, BY_MONTH));
  }

  private void againstDuckDb(Path input, DuckDbPeer.Task task, Run load)
      throws IOException, InterruptedException, SQLException {
    String peer = chosen.label() + ": DuckDB, 8 GB";
    for (int round = 0; round < rounds; round++) {
      results.add(peer, bench.duckDb(task, "8GB"));
      results.add(ours(), load.run());
      Contents expected = Contents.of(bench.duckDbFolder(), task.key());
      check(expected.keys(), expected.rows());
      check(expected.sameOf(bench.dataFolder()), expected);
    }
    judge(input, peer);
    results.judge(
        "Size of the output / DuckDB's",
        (double) bench.tableBytes() / Contents.bytes(bench.duckDbFolder()),
        1.1);
  }

  private void dump() throws IOException, InterruptedException, SQLException {
    Path csv = LineItems.DISTINCT.file(bench.folder, bench.scale);
    Path dump = LineItemDump.of(csv);
    String peer = "dump: Sluice, the same rows as CSV";
    for (int round = 0; round < rounds; round++) {
      results.add(peer, bench.loadNew(csv, BY_MONTH));
      Contents expected = Contents.of(bench.dataFolder(), Reference.KEY);
      results.add(ours(), bench.loadAlone(dump, BY_MONTH));
      check(expected.sameOf(bench.dataFolder()), expected);
    }
    judge(dump, peer);
  }

  private void judge(Path input, String peer) {
    results.report.paragraph(
        "`%s`, %s MB.".formatted(input.getFileName(), Report.megabytes(input.toFile().length())));
    results.printRuns();
    results.printTargets();
    results.compare(ours(), peer, chosen.limit);
    results.judgePeak(ours(), MEMORY_MIB);
  }

  private String ours() {
    return chosen.label() + ": Sluice";
  }
}
