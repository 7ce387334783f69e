package dev.sluice.ingest.internal.parallel;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.IngestContext;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.Table;

/**
 * A job that started without state, and every job that was restored from it. The lake keeps its
 * rounds as positions in a source partition of its name. Its committers take epochs under names
 * that start with it.
 */
public final class Lineage {
  private static final String PREFIX = "flink:";
  private static final String BEGUN = ":begun";
  private static final int REMEMBERED = 32;

  private Lineage() {}

  public static String fresh() {
    return PREFIX + UUID.randomUUID();
  }

  /**
   * Whether a job is named in the table's commit watermarks, or in the checkpoint that it holds.
   */
  public static boolean hasWritten(Table table) {
    return table.properties().entrySet().stream()
        .anyMatch(
            property ->
                property.getKey().startsWith("sluice.")
                    && property.getValue().contains('"' + PREFIX));
  }

  static boolean holdsRounds(String partition) {
    return partition.startsWith(PREFIX);
  }

  /** The source partition of the last round whose tables have begun to commit. */
  static String begun(String lineage) {
    return lineage + BEGUN;
  }

  static String writerPrefix(String lineage) {
    return lineage + ":";
  }

  /**
   * Notes a round, last in a map that keeps its order. Only the last few lineages to commit may yet
   * ask whether they have.
   */
  static void note(Map<String, Position> positions, Position round) {
    positions
        .keySet()
        .removeIf(
            partition ->
                partition.equals(round.lane())
                    || (holdsRounds(partition) && partition.endsWith(BEGUN)));
    List<String> others = positions.keySet().stream().filter(Lineage::holdsRounds).toList();
    others.subList(0, Math.max(0, others.size() - REMEMBERED)).forEach(positions::remove);
    positions.put(round.lane(), round);
  }

  static SluiceException behind(IngestContext context, String how) {
    return new SluiceException(
        ErrorCode.STATE_STALE,
        "The savepoint or checkpoint is older than what the source %s has in the lake: %s. Restore the newest checkpoint of the newest job. Or start without state, from a point before the last rows that the tables have; Sluice's own job finds the exact point, and others repeat rows in a table without a key. If two jobs are meant to run, give each its own source id."
            .formatted(ValueText.quote(context.source()), how));
  }
}
