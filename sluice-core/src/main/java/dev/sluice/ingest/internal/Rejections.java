package dev.sluice.ingest.internal;

import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The positions of the events that were rejected since the checkpoint. After a crash a table skips
 * the events up to its last one without judging them, so only this tells a source which it lacks.
 */
public final class Rejections {
  private static final String KIND = "rejected";
  private static final int MOST_PER_COMMIT = 2000;

  private final BaseIngestion ingestion;
  private final Set<String> ofEarlierRuns;
  private Map<String, Position> lastCommit;
  private int count;

  public Rejections(Ingestion source) {
    this.ingestion = (BaseIngestion) source;
    this.lastCommit = source.savedPositions();
    forgetStored();
    this.ofEarlierRuns = new HashSet<>(ingestion.origins().notes(KIND).keySet());
  }

  private static String name(Position position) {
    return Origins.note(KIND, position.major() + " " + position.lane());
  }

  public void add(Position position) {
    ingestion.origins().notes(KIND).put(name(position), "");
    count++;
  }

  /** Whether a run that crashed had rejected this event. */
  public boolean wasRejected(Position position) {
    return !ofEarlierRuns.isEmpty() && ofEarlierRuns.remove(name(position));
  }

  /** Whether there are so many that a checkpoint should take their place. */
  public boolean isCommitDue() {
    return count >= MOST_PER_COMMIT;
  }

  /** Call just before each commit, which starts only once the one before it is stored. */
  public void committing() {
    forgetStored();
    lastCommit =
        ingestion.origins().notes(KIND).isEmpty() ? Map.of() : Map.copyOf(ingestion.positions);
    count = 0;
  }

  private void forgetStored() {
    forgetCovered(ingestion.origins().notes(KIND), lastCommit);
  }

  /** Removes from a source's origins the rejections that these positions cover. */
  public static void forgetCovered(Map<String, String> origins, Map<String, Position> stored) {
    String prefix = Origins.note(KIND, "");
    origins
        .keySet()
        .removeIf(
            name -> {
              if (!name.startsWith(prefix)) {
                return false;
              }
              String[] parts = name.substring(prefix.length()).split(" ", 2);
              Position last = stored.get(parts[1]);
              return last != null && Long.parseLong(parts[0]) <= last.major();
            });
  }
}
