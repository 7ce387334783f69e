package dev.sluice.bench;

import static dev.sluice.bench.Report.hundredths;
import static dev.sluice.bench.Report.tenths;
import static dev.sluice.bench.Report.whole;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The measurements of all rounds of one benchmark, and whether they meet their targets. */
final class Results {
  final Report report;
  private final Map<String, List<Measurement>> runs = new LinkedHashMap<>();
  private boolean allMet = true;

  Results(Report report) {
    this.report = report;
  }

  void add(String name, Measurement run) {
    runs.computeIfAbsent(name, any -> new ArrayList<>()).add(run);
    System.err.printf(
        Locale.ROOT, "%-44s %6.1f s %6d MiB%n", name, run.seconds(), run.peakBytes() >> 20);
  }

  void printRuns() {
    report.table("Run", "Seconds: median", "least", "most", "Peak resident, MiB");
    for (String name : runs.keySet()) {
      report.row(
          name,
          tenths(medianSeconds(name)),
          tenths(seconds(name).min().orElseThrow()),
          tenths(seconds(name).max().orElseThrow()),
          whole(peakMebibytes(name)));
    }
  }

  void printTargets() {
    report.table("Comparison", "Measured", "Target", "");
  }

  double medianSeconds(String name) {
    return median(seconds(name));
  }

  double medianCpuSeconds(String name) {
    return median(rounds(name).stream().mapToDouble(Measurement::cpuSeconds));
  }

  private DoubleStream seconds(String name) {
    return rounds(name).stream().mapToDouble(Measurement::seconds);
  }

  long peakMebibytes(String name) {
    return rounds(name).stream().mapToLong(Measurement::peakMebibytes).max().orElseThrow();
  }

  private List<Measurement> rounds(String name) {
    return requireNonNull(runs.get(name), name);
  }

  void judgePeak(String name, int memoryMib) {
    judge(
        "Peak resident / " + memoryMib + " MiB: " + name,
        (double) peakMebibytes(name) / memoryMib,
        1);
  }

  void compare(String ours, String theirs, double atMost) {
    judge(ours + " / " + theirs, ratio(ours, theirs), atMost);
  }

  void compareSpeed(String ours, String theirs, double timesAsFast) {
    judgeAtLeast(ours + ": times as fast as " + theirs, ratio(theirs, ours), timesAsFast);
  }

  void judgeAtLeast(String what, double measured, double atLeast) {
    verdict(what, hundredths(measured), "at least " + hundredths(atLeast), measured >= atLeast);
  }

  /** The median of the rounds' ratios, since the machine's speed drifts from round to round. */
  private double ratio(String dividend, String divisor) {
    List<Measurement> left = rounds(dividend);
    List<Measurement> right = rounds(divisor);
    return median(
        IntStream.range(0, left.size())
            .mapToDouble(i -> left.get(i).seconds() / right.get(i).seconds()));
  }

  void judge(String what, double measured, double atMost) {
    verdict(what, hundredths(measured), "at most " + hundredths(atMost), measured <= atMost);
  }

  private void verdict(String what, String measured, String target, boolean met) {
    allMet &= met;
    report.row(what, measured, target, met ? "met" : "MISSED");
  }

  /** Reports something that could not be measured, as a miss. Goes between tables. */
  void fail(String what, String reason) {
    allMet = false;
    report.paragraph("**MISSED: " + what + ".** " + reason.strip().replaceAll("\\s+", " "));
  }

  boolean allMet() {
    return allMet;
  }

  static double median(DoubleStream values) {
    double[] sorted = values.sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
