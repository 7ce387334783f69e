package dev.sluice.cli.internal.watch;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.connector.NoAnswerException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** How one source, or one table's delivery, is getting on. It logs what it is told. Thread-safe. */
public final class Part implements Progress {
  /**
   * A failure is expected to pass, and counts against health only when it has not for this long.
   */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final Duration STALL = Duration.ofMinutes(5);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

  /** The source's name, or the delivery's table. */
  final String name;

  /** Null for a source. */
  final @Nullable String target;

  /** The box of the picture that it belongs to. */
  final String group;

  private final EventLog log;
  private final Clock clock;
  private final LongAdder allRows;
  private Counts counts = new Counts(0, 0, 0, 0);
  private Instant current;
  private @Nullable SluiceException problem;
  private Instant failingSince = Instant.MIN;
  private Instant forgiven = Instant.MAX;
  private Instant logged = Instant.MIN;
  private int failures;
  private boolean isWaiting;

  /** When the round that is under way counts as stalled. */
  private volatile Instant stalls = Instant.MAX;

  /** Since the process started. */
  record Counts(long rows, long commits, double seconds, long errors) {}

  /** In order of gravity. */
  enum State {
    RUNNING,
    RETRYING,
    FAILING,
    REFUSED;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    boolean isHealthy() {
      return compareTo(FAILING) < 0;
    }
  }

  Part(
      String name,
      @Nullable String target,
      String group,
      EventLog log,
      Clock clock,
      LongAdder allRows) {
    this.name = name;
    this.target = target;
    this.group = group;
    this.log = log;
    this.clock = clock;
    this.allRows = allRows;
    this.current = clock.instant();
  }

  boolean isSource() {
    return target == null;
  }

  /** What names it in a log line, and as a metric's labels. */
  Map<String, String> subject() {
    return target == null
        ? Map.of("source", name)
        : new TreeMap<>(Map.of("table", name, "target", target));
  }

  /** A batch or a round has ended. The fields are its log line's. */
  public synchronized void committed(long rows, double seconds, Map<String, Object> fields) {
    counts =
        new Counts(
            counts.rows() + rows,
            counts.commits() + 1,
            counts.seconds() + seconds,
            counts.errors());
    allRows.add(rows);
    log.info(isSource() ? "batch" : "delivered", fields);
    if (isSource()) {
      caughtUp(clock.instant());
    }
  }

  /** The target has all that the table had at that time. */
  public synchronized void caughtUp(Instant asOf) {
    current = asOf;
    succeeded();
  }

  /** A delivery's round begins. */
  public void working() {
    stalls = clock.instant().plus(STALL);
  }

  @Override
  public void stage(String name, long total, Unit unit) {
    advance(0);
  }

  @Override
  public void advance(long amount) {
    if (!isSource()) {
      working();
    }
  }

  /** The round has to wait its turn, which is no failure. Returns for how long. */
  public synchronized Duration waiting(String why) {
    if (!isWaiting) {
      note(why);
    }
    isWaiting = true;
    stalls = Instant.MAX;
    return Duration.ofSeconds(1);
  }

  public synchronized void succeeded() {
    stalls = Instant.MAX;
    isWaiting = false;
    if (problem != null) {
      log.info("recovered", subject());
    }
    problem = null;
    failures = 0;
  }

  /**
   * Returns how long to wait before the next try. The same error is logged twice a minute at most.
   */
  public synchronized Duration failed(SluiceException error) {
    Instant now = clock.instant();
    Optional<SluiceException> before = problem();
    stalls = Instant.MAX;
    if (NoAnswerException.orElse(error) instanceof NoAnswerException) {
      // Waiting for the answer has used the patience up.
      failingSince = now.minus(PATIENCE);
    } else if (before.isEmpty()) {
      failingSince = now;
    }
    if (!before.map(SluiceException::getMessage).equals(Optional.of(error.getMessage()))
        || !logged.plus(LONGEST_PAUSE).isAfter(now)) {
      logged = now;
      if (error.code() == ErrorCode.TABLE_NOT_FOUND && failingSince.plus(PATIENCE).isAfter(now)) {
        note("Waiting for a table. " + error.getMessage());
      } else {
        log.error(isRefusal(error) ? "refused" : "failed", subject(), error);
      }
    }
    problem = error;
    forgiven = Instant.MAX;
    counts = new Counts(counts.rows(), counts.commits(), counts.seconds(), counts.errors() + 1);
    return isRefusal(error) || failures >= 5 ? LONGEST_PAUSE : Duration.ofSeconds(1L << failures++);
  }

  /** A source may be about to create a missing table. */
  private static boolean isRefusal(SluiceException error) {
    return error.code().kind() != ErrorCode.Kind.FAILED
        && error.code() != ErrorCode.TABLE_NOT_FOUND;
  }

  /** The problem is over unless it comes back within this time. */
  public synchronized void retrying(Duration steady) {
    forgiven = clock.instant().plus(steady);
  }

  public synchronized Optional<SluiceException> problem() {
    if (clock.instant().isAfter(forgiven)) {
      succeeded();
    }
    return problem == null && clock.instant().isAfter(stalls)
        ? Optional.of(
            new SluiceException(
                ErrorCode.TARGET_FAILED,
                "The round has made no progress for five minutes. Check the target and the lake's"
                    + " storage."))
        : Optional.ofNullable(problem);
  }

  synchronized State state() {
    return problem()
        .map(
            error ->
                isRefusal(error)
                    ? State.REFUSED
                    : problem != null && failingSince.plus(PATIENCE).isAfter(clock.instant())
                        ? State.RETRYING
                        : State.FAILING)
        .orElse(State.RUNNING);
  }

  synchronized Counts counts() {
    return counts;
  }

  /** Since a source last committed, or since a target was last known to have all of its table. */
  synchronized double ageSeconds() {
    return Math.max(0, Duration.between(current, clock.instant()).toMillis()) / 1000.0;
  }

  @Override
  public void note(String message) {
    Map<String, Object> fields = new LinkedHashMap<>(subject());
    fields.put("message", message);
    log.info("note", fields);
  }
}
