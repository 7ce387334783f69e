package dev.sluice.testkit.doris;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** The faults and hooks that a test has arranged. */
final class Script {
  final Queue<Fault> faults = new ConcurrentLinkedQueue<>();
  final Queue<BackendRoute> routes = new ConcurrentLinkedQueue<>();
  final Queue<Predicate<String>> droppedReplies = new ConcurrentLinkedQueue<>();
  final Queue<Predicate<String>> rejectedStatements = new ConcurrentLinkedQueue<>();
  volatile Function<LoadAttempt, Fault> chooser = attempt -> Fault.NONE;
  volatile Consumer<Request> beforeRequest = request -> {};
  volatile Consumer<Request> beforeReply = request -> {};

  synchronized Fault faultFor(LoadAttempt attempt) {
    Fault queued = faults.poll();
    return queued != null ? queued : Objects.requireNonNullElse(chooser.apply(attempt), Fault.NONE);
  }

  boolean dropsReplyTo(String statement) {
    return takeMatch(droppedReplies, statement);
  }

  boolean rejects(String statement) {
    return takeMatch(rejectedStatements, statement);
  }

  private static boolean takeMatch(Queue<Predicate<String>> matches, String statement) {
    for (Predicate<String> match : List.copyOf(matches)) {
      if (match.test(statement) && matches.remove(match)) {
        return true;
      }
    }
    return false;
  }
}
