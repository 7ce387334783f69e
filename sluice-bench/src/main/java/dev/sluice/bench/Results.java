package dev.sluice.bench;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** The measurements of all rounds, and whether they meet their targets. */
final class Results {
  private final Map<String, List<Measurement>> runs = new LinkedHashMap<>();
  private boolean allMet = true;

  void add(String name, Measurement run) {
    runs.computeIfAbsent(name, any -> new ArrayList<>()).add(run);
    System.err.printf(
        Locale.ROOT, "%-44s %6.1f s %6d MiB%n", name, run.seconds(), run.peakBytes() >> 20);
  }

  void printRuns() {
    System.out.println(
        "| Run | Seconds: median | least | most | Peak resident, MiB |\n|---|--:|--:|--:|--:|");
    runs.forEach(
        (name, all) -> {
          double[] seconds = all.stream().mapToDouble(Measurement::seconds).sorted().toArray();
          System.out.printf(
              Locale.ROOT,
              "| %s | %.1f | %.1f | %.1f | %d |%n",
              name,
              median(seconds),
              seconds[0],
              seconds[seconds.length - 1],
              peakMebibytes(name));
        });
    printTargets();
  }

  void printTargets() {
    System.out.println("\n| Comparison | Measured | Target: at most | |\n|---|--:|--:|---|");
  }

  void judgePeak(String name, int memoryMib) {
    judge(
        "Peak resident / " + memoryMib + " MiB: " + name,
        (double) peakMebibytes(name) / memoryMib,
        1);
  }

  long peakMebibytes(String name) {
    return (requireNonNull(runs.get(name)).stream()
                .mapToLong(Measurement::peakBytes)
                .max()
                .orElseThrow()
            + (1 << 20)
            - 1)
        >> 20;
  }

  /** The median of the rounds' ratios, since the machine's speed drifts from round to round. */
  void compare(String ours, String theirs, double target) {
    List<Measurement> left = requireNonNull(runs.get(ours));
    List<Measurement> right = requireNonNull(runs.get(theirs));
    double[] ratios =
        IntStream.range(0, left.size())
            .mapToDouble(i -> left.get(i).seconds() / right.get(i).seconds())
            .sorted()
            .toArray();
    judge(ours + " / " + theirs, median(ratios), target);
  }

  void judge(String what, double measured, double target) {
    allMet &= measured <= target;
    System.out.printf(
        Locale.ROOT,
        "| %s | %.2f | %.2f | %s |%n",
        what,
        measured,
        target,
        measured <= target ? "met" : "MISSED");
  }

  boolean allMet() {
    return allMet;
  }

  static double median(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
