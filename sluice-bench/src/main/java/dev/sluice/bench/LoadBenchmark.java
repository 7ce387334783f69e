package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.internal.io.Json;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Runs {@code sluice load} and DuckDB in turn, checks their rows, and judges the targets. */
public final class LoadBenchmark {
  private static final String USAGE = "Usage: sluice-bench/run duckdb|conflicts [ROUNDS [SCALE]]";
  private static final int MEMORY_MIB = 512;
  private static final List<String> BY_MONTH = List.of("--partition-by", "month(l_shipdate)");

  private final Path checkout;
  private final Path folder;
  private final Path warehouse;
  private final double scale;
  private final Results results = new Results();

  private LoadBenchmark(Path checkout, double scale) throws IOException {
    this.checkout = checkout;
    this.folder = Files.createDirectories(checkout.resolve("sluice-bench/target/work"));
    this.warehouse = folder.resolve("warehouse");
    this.scale = scale;
  }

  /** Takes the checkout, then what the usage line says. Exits with 1 if a target is missed. */
  public static void main(String[] arguments)
      throws IOException, InterruptedException, SQLException {
    if (arguments.length < 2 || !arguments[1].matches("duckdb|conflicts")) {
      System.err.println(USAGE);
      System.exit(2);
    }
    int rounds = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 5;
    LoadBenchmark benchmark =
        new LoadBenchmark(
            Path.of(arguments[0]), arguments.length > 3 ? Double.parseDouble(arguments[3]) : 1);
    if (arguments[1].equals("duckdb")) {
      benchmark.againstDuckDb(rounds);
    } else {
      benchmark.withAndWithoutConflicts(rounds);
    }
    System.exit(benchmark.results.allMet() ? 0 : 1);
  }

  private void againstDuckDb(int rounds) throws IOException, InterruptedException, SQLException {
    Path input = LineItems.REFERENCE.file(folder, scale);
    Path theirs = folder.resolve("duckdb");
    Path ours = warehouse.resolve("bench/lineitem/data");
    double sizeRatio = 0;
    for (int round = 0; round < rounds; round++) {
      results.add("DuckDB, 8 GB", duckDb(input, theirs, "8GB"));
      Contents expected = Contents.of(theirs);
      long theirBytes = Contents.bytes(theirs);
      System.err.println(expected + " in " + theirBytes + " bytes");
      check(expected.keys(), expected.rows());
      results.add(
          "Sluice, checksum and analyze off",
          loadNew(input, BY_MONTH, "--checksum", "off", "--analyze", "off"));
      check(Contents.of(ours), expected);
      results.add("DuckDB, 512 MB", duckDb(input, theirs, "512MB"));
      check(Contents.of(theirs), expected);
      results.add("Sluice", loadNew(input, BY_MONTH));
      check(Contents.of(ours), expected);
      sizeRatio =
          Math.max(
              sizeRatio,
              (double) Contents.bytes(ours) / Math.min(theirBytes, Contents.bytes(theirs)));
      results.add("Sluice, by day", loadNew(input, List.of("--partition-by", "day(l_shipdate)")));
      check(Contents.of(ours), expected);
      results.add("Sluice, unpartitioned", loadNew(input, List.of()));
      check(Contents.of(ours), expected);
    }
    results.printRuns();
    results.compare("Sluice, checksum and analyze off", "DuckDB, 8 GB", 1);
    results.compare("Sluice", "DuckDB, 512 MB", 1);
    results.judge("Size of the output / DuckDB's", sizeRatio, 1.1);
    for (String name :
        List.of(
            "Sluice, checksum and analyze off",
            "Sluice",
            "Sluice, by day",
            "Sluice, unpartitioned")) {
      results.judge(
          "Peak resident / 512 MiB: " + name, (double) results.peakMebibytes(name) / MEMORY_MIB, 1);
    }
  }

  private void withAndWithoutConflicts(int rounds) throws IOException, InterruptedException {
    Path distinct = LineItems.DISTINCT.file(folder, scale);
    Path paired = LineItems.PAIRED.file(folder, scale);
    Path shifted = LineItems.SHIFTED.file(folder, scale);
    String[] twoKeys = {
      "--on-duplicate", "ignore", "--unique", "l_linenumber,l_orderkey,l_partkey"
    };
    for (int round = 0; round < rounds; round++) {
      Measurement none = loadNew(distinct, BY_MONTH);
      long rows = count(none, "rows_read");
      long half = rows - rows / 2;
      add("No conflict", none, "rows_stored", rows);
      add("Into a full table, no conflict", load(shifted, List.of()), "rows_stored", rows);
      add("Every row conflicts", loadNew(paired, BY_MONTH), "rows_dropped", half);
      loadNew(distinct, BY_MONTH);
      add(
          "Into a full table, every row displaces one",
          load(distinct, List.of("--force")),
          "rows_displaced",
          rows);
      add(
          "Ignore with two keys, no conflict",
          loadNew(distinct, BY_MONTH, twoKeys),
          "rows_stored",
          rows);
      add(
          "Ignore with two keys, every row conflicts",
          loadNew(paired, BY_MONTH, twoKeys),
          "rows_dropped",
          half);
    }
    results.printRuns();
    results.compare("Every row conflicts", "No conflict", 1.5);
    results.compare(
        "Into a full table, every row displaces one", "Into a full table, no conflict", 1.5);
    results.compare(
        "Ignore with two keys, every row conflicts", "Ignore with two keys, no conflict", 1.5);
  }

  private void add(String name, Measurement run, String counter, long expected) throws IOException {
    check(count(run, counter), expected);
    results.add(name, run);
  }

  private static long count(Measurement run, String counter) throws IOException {
    return Json.read(run.output().getBytes(UTF_8), JsonNode.class).required(counter).longValue();
  }

  private static void check(Object found, Object expected) {
    if (!found.equals(expected)) {
      throw new IllegalStateException(
          "Wrong rows: " + found + " where " + expected + " was expected");
    }
  }

  private Measurement duckDb(Path input, Path output, String memory)
      throws IOException, InterruptedException {
    LocalFiles.deleteTree(output);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return Measurement.of(
        List.of(
            java,
            "-cp",
            System.getProperty("java.class.path"),
            DuckDbPeer.class.getName(),
            input.toString(),
            output.toString(),
            memory),
        folder);
  }

  private Measurement loadNew(Path input, List<String> partitioning, String... more)
      throws IOException, InterruptedException {
    LocalFiles.deleteTree(warehouse);
    String schema =
        DuckDbPeer.TYPES.entrySet().stream()
            .map(column -> column.getKey() + " " + column.getValue())
            .collect(Collectors.joining(", "));
    List<String> options =
        new ArrayList<>(List.of("--key", "l_orderkey,l_linenumber", "--schema", schema));
    options.addAll(partitioning);
    options.addAll(List.of(more));
    return load(input, options);
  }

  private Measurement load(Path input, List<String> options)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(checkout.resolve("sluice").toString(), "load", input.toString()));
    command.addAll(
        List.of(
            "--table",
            "bench.lineitem",
            "--warehouse",
            warehouse.toString(),
            "--memory",
            MEMORY_MIB + "m",
            "--json"));
    command.addAll(options);
    return Measurement.of(command, folder);
  }
}
