package dev.sluice.simulation;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Pattern;

/**
 * Decides what befalls the running command. Everything that the command can reach asks here first.
 *
 * <p>Whether a trap springs at an operation depends only on the trap, the operation's name and how
 * often that name has come up. Names have no random parts, so with one worker a seed replays even
 * though ids are drawn anew and threads take turns differently.
 */
final class Machine {
  private static final Pattern RANDOM_PART = Pattern.compile("[0-9a-f-]{8,}|[0-9]+");

  private final List<Trap> traps = new ArrayList<>();
  private final Map<String, Integer> seen = new HashMap<>();
  private final Set<Mishap> happened = EnumSet.noneOf(Mishap.class);
  private final Trace trace;
  private final Scheduler scheduler;

  /** Springs once at most, at about one in so many operations of its site. */
  record Trap(Mishap mishap, Site site, int odds, long seed) {}

  /** Ends a dead process's thread. It is an error, so that nothing takes it for worth a retry. */
  static final class Death extends Error {
    private static final long serialVersionUID = 1L;
  }

  Machine(Trace trace, int threads) {
    this.scheduler = new Scheduler(threads, trace);
    this.trace = trace;
  }

  /** Starts a command, with these traps in its way. */
  synchronized void start(List<Trap> next) {
    traps.clear();
    traps.addAll(next);
    seen.clear();
    happened.clear();
  }

  synchronized Set<Mishap> happened() {
    return Set.copyOf(happened);
  }

  /** A mishap of an earlier command has reached this one. */
  synchronized void carryOver(Mishap mishap) {
    happened.add(mishap);
  }

  synchronized boolean isDead() {
    return happened.contains(Mishap.KILL) || happened.contains(Mishap.POWER_CUT);
  }

  /** Returns what befalls the operation, of those mishaps that can. Throws if that is death. */
  Optional<Mishap> meet(Site site, String operation, Mishap... possible) {
    scheduler.beforeOperation();
    synchronized (this) {
      Optional<Mishap> mishap = isDead() ? Optional.empty() : spring(site, operation, possible);
      if (isDead()) {
        throw new Death();
      }
      return mishap;
    }
  }

  private Optional<Mishap> spring(Site site, String operation, Mishap... possible) {
    if (traps.stream().noneMatch(trap -> trap.site() == site)) {
      return Optional.empty();
    }
    String name = RANDOM_PART.matcher(operation).replaceAll("#");
    int count = seen.merge(name, 1, Integer::sum);
    for (Trap trap : traps) {
      Mishap mishap = trap.mishap();
      if (trap.site() == site
          && (mishap == Mishap.KILL
              || mishap == Mishap.POWER_CUT
              || List.of(possible).contains(mishap))
          && new SplittableRandom(trap.seed() + ((long) name.hashCode() << 20) + count)
                  .nextInt(trap.odds())
              == 0) {
        traps.remove(trap);
        happened.add(mishap);
        trace.injected(mishap + " in " + site, "at " + name + " " + count);
        return Optional.of(mishap);
      }
    }
    return Optional.empty();
  }

  /** An operation on the disk that needs no space. */
  void use(Site site, String operation) throws IOException {
    if (meet(site, operation, Mishap.IO_ERROR).isPresent()) {
      throw new IOException("Input/output error");
    }
  }

  /** An operation on the disk that needs space. */
  void fill(Site site, String operation) throws IOException {
    if (meet(site, operation, Mishap.IO_ERROR, Mishap.DISK_FULL).orElse(null) == Mishap.IO_ERROR) {
      throw new IOException("Input/output error");
    } else if (happened().contains(Mishap.DISK_FULL)) {
      throw new IOException("No space left on device");
    }
  }
}
