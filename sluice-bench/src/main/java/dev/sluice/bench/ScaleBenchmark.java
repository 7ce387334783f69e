package dev.sluice.bench;

import static dev.sluice.bench.Report.megabytes;
import static dev.sluice.bench.Report.tenths;
import static dev.sluice.bench.Report.whole;

import dev.sluice.bench.ScaleCase.Verb;
import dev.sluice.bench.ScaleRuns.Run;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Judges whether memory stays within its budget, and time within a multiple of the reference's, as
 * the work grows or changes its shape. A run that fails is a miss, and is not tried again.
 */
final class ScaleBenchmark {
  private static final double MOST_TIMES_THE_REFERENCE = 12;

  private final Workbench bench;
  private final Results results;
  private final Map<Trial, List<Run>> runs = new LinkedHashMap<>();

  private record Trial(ScaleCase subject, Verb verb) {
    String name() {
      return subject.word() + "/" + verb.word();
    }

    Trial reference() {
      return new Trial(ScaleCase.REFERENCE, verb);
    }
  }

  ScaleBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  /** Whether this is {@code scale}, {@code scale/CASE} or {@code scale/CASE/VERB}. */
  static boolean knows(String name) {
    return !named(name).isEmpty();
  }

  private static List<Trial> named(String name) {
    return Stream.of(ScaleCase.values())
        .flatMap(subject -> subject.verbs().stream().map(verb -> new Trial(subject, verb)))
        .filter(trial -> ("scale/" + trial.name() + "/").startsWith(name + "/"))
        .toList();
  }

  /** Each round begins with the reference's runs of the verbs that are asked for. */
  void run(String name, int rounds) throws IOException, InterruptedException {
    List<Trial> asked = named(name);
    Stream.concat(asked.stream().map(Trial::reference), asked.stream())
        .forEach(trial -> runs.put(trial, new ArrayList<>()));
    for (int round = 0; round < rounds; round++) {
      for (ScaleCase subject : ScaleCase.values()) {
        try (DiscardingServer server = DiscardingServer.summing(subject.columns())) {
          ScaleRuns runner = new ScaleRuns(bench, subject, server);
          for (Verb verb : subject.verbs()) {
            attempt(new Trial(subject, verb), runner);
          }
        }
      }
    }
    printRuns();
    judge();
  }

  private void attempt(Trial trial, ScaleRuns runner) throws InterruptedException {
    List<Run> done = runs.get(trial);
    if (done == null) {
      return;
    }
    try {
      Run run = runner.run(trial.verb());
      done.add(run);
      results.add(trial.name(), run.measurement());
    } catch (IOException | RuntimeException e) {
      runs.remove(trial);
      results.fail(trial.name(), e.toString());
    }
  }

  private void printRuns() {
    results.report.table(
        "Run",
        "Input, MB",
        "Seconds: median",
        "Peak resident, MiB",
        "Peak spill, MB",
        "Peak state, MB");
    runs.forEach(
        (trial, done) ->
            results.report.row(
                trial.name(),
                mostMegabytes(done, Run::inputBytes),
                tenths(results.medianSeconds(trial.name())),
                whole(results.peakMebibytes(trial.name())),
                mostMegabytes(done, run -> run.scratch().spillBytes()),
                mostMegabytes(done, run -> run.scratch().stateBytes())));
  }

  private static String mostMegabytes(List<Run> done, ToLongFunction<Run> bytes) {
    return megabytes(done.stream().mapToLong(bytes).max().orElseThrow());
  }

  private void judge() {
    results.printTargets();
    for (Trial trial : runs.keySet()) {
      results.judgePeak(trial.name(), trial.subject().memoryMib());
      if (trial.subject() != ScaleCase.REFERENCE && runs.containsKey(trial.reference())) {
        results.compare(trial.name(), trial.reference().name(), MOST_TIMES_THE_REFERENCE);
      }
    }
  }
}
