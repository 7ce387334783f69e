package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** What happens "later": after enough polls of its subject, enough requests, or on demand. */
final class Pending {
  private static final class Step {
    final Object subject;
    final Runnable action;
    int polls;
    int requests;

    Step(Object subject, Runnable action, Settings settings) {
      this.subject = subject;
      this.action = action;
      polls = settings.settleAfterPolls;
      requests = settings.settleAfterRequests;
    }
  }

  private final Settings settings;
  private final List<Step> steps = new ArrayList<>();

  Pending(Settings settings) {
    this.settings = settings;
  }

  void add(Object subject, Runnable action) {
    steps.add(new Step(subject, action, settings));
  }

  void polled(Object subject) {
    run(step -> step.subject.equals(subject) && step.polls-- <= 0);
  }

  void requestArrived() {
    run(step -> step.requests-- <= 0);
  }

  void discard(Object subject) {
    steps.removeIf(step -> step.subject.equals(subject));
  }

  void settleAll() {
    run(step -> true);
  }

  /** An action may itself settle or discard other steps. */
  private void run(Predicate<Step> due) {
    for (Step step : List.copyOf(steps)) {
      if (due.test(step) && steps.remove(step)) {
        step.action.run();
      }
    }
  }
}
