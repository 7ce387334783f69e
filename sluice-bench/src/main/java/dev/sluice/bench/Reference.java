package dev.sluice.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** The reference workload as a job: the last row for each key of {@link LineItems#REFERENCE}. */
final class Reference {
  static final String KEY = "l_orderkey,l_linenumber";
  static final String BY_MONTH = "month(l_shipdate)";
  static final String BY_DAY = "day(l_shipdate)";
  static final Columns COLUMNS = columns();

  /** Few enough to be read quickly at ten times the size. */
  static final List<String> CHECKED = List.of("l_orderkey", "l_extendedprice", "l_comment");

  private Reference() {}

  static Job job(Path folder, double scale, String partitioning) throws IOException {
    Path file = LineItems.REFERENCE.file(folder, scale);
    List<String> options =
        List.of(
            "--table",
            Workbench.TABLE,
            "--key",
            KEY,
            "--schema",
            Workbench.schema(),
            "--partition-by",
            partitioning);
    return new Job(
        file, options, Job.Tables.ONE, CHECKED, Inputs.expected(file, () -> totals(file)));
  }

  /** New comments for one row in ten, all over the table. It expects those rows alone. */
  static Job updates(Path folder, double scale) throws IOException {
    Path reference = LineItems.REFERENCE.file(folder, scale);
    Path file =
        Inputs.cached(
            folder.resolve("lineitem-tenth_updated-" + scale + ".csv"),
            out -> writeUpdates(reference, out));
    return new Job(
        file,
        List.of("--table", Workbench.TABLE),
        Job.Tables.ONE,
        CHECKED,
        Inputs.expected(file, () -> totals(file)));
  }

  private static void writeUpdates(Path reference, Writer out) throws IOException {
    Random random = new Random(7);
    try (BufferedReader lines = Files.newBufferedReader(reference)) {
      out.write(lines.readLine() + "\n");
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (random.nextInt(10) == 0 && !line.contains('"' + LineItems.REPEAT_MARK)) {
          out.write(LineItems.marked(line, LineItems.UPDATE_MARK) + "\n");
        }
      }
    }
  }

  private static Totals totals(Path file) throws IOException {
    try (Stream<String> lines = Files.lines(file)) {
      return lines
          .parallel()
          .filter(line -> !line.equals(LineItems.COLUMNS))
          .map(Reference::change)
          .reduce(Totals.NONE, Totals::plus);
    }
  }

  /** A repeat replaces the row that differs from it only by the mark. */
  private static Totals change(String line) {
    String[] fields = line.split(",", 7);
    String comment = line.substring(line.indexOf('"') + 1, line.length() - 1);
    Totals row = Totals.ofRow(List.of(fields[0], fields[5], comment));
    if (!comment.startsWith(LineItems.REPEAT_MARK)) {
      return row;
    }
    String before = comment.substring(LineItems.REPEAT_MARK.length());
    return row.minus(Totals.ofRow(List.of(fields[0], fields[5], before)));
  }

  private static Columns columns() {
    Map<String, String> types = new LinkedHashMap<>();
    for (String name : LineItems.COLUMNS.split(",", -1)) {
      String inferred = name.endsWith("key") ? "bigint" : name.endsWith("date") ? "date" : "string";
      types.put(name, DuckDbPeer.TYPES.getOrDefault(name, inferred));
    }
    return new Columns(types, List.of(KEY.split(",", -1)));
  }
}
