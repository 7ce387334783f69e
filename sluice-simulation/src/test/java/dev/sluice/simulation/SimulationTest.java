package dev.sluice.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.doris.Fault;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the {@link Simulation}: {@code -Dsluice.seeds=N} for more seeds, {@code -Dsluice.seed=N} to
 * replay one and print its story.
 */
class SimulationTest {
  private static final int SEEDS = 200;

  @TempDir Path folder;

  @Test
  void noSeedLosesDoublesOrChangesARow() throws IOException {
    Long only = Long.getLong("sluice.seed");
    if (only != null) {
      System.out.println(Simulation.run(only, folder));
      return;
    }
    Map<String, Integer> counts = new TreeMap<>();
    int seeds = Integer.getInteger("sluice.seeds", SEEDS);
    List<String> expected = seeds >= SEEDS ? everythingThatCanHappen() : List.of();
    // Any change to Sluice changes each seed's story, so the rarest events may need more seeds.
    for (long seed = 0;
        seed < seeds || (seed < 3 * SEEDS && !counts.keySet().containsAll(expected));
        seed++) {
      Simulation.run(seed, folder)
          .counts()
          .forEach((what, count) -> counts.merge(what, count, Integer::sum));
    }
    assertThat(expected).isSubsetOf(counts.keySet());
  }

  private static List<String> everythingThatCanHappen() {
    List<String> all =
        new ArrayList<>(
            List.of(
                "damage in SPILL",
                "damage in STATE",
                "late commit lands",
                "late commit loses",
                "copy reconciles",
                "copy replaces",
                "load reuses parse",
                "load reuses duplicates",
                "foreign position deletes",
                "foreign equality deletes",
                "foreign copy-on-write",
                "foreign compaction",
                "foreign new column",
                "foreign expiry",
                "foreign expiry that clears parents",
                "foreign orphan removal",
                "stops with COMMIT_UNKNOWN",
                "stops with LOAD_IN_DOUBT"));
    for (Mishap mishap : Mishap.values()) {
      mishap.sites.forEach(site -> all.add(mishap + " in " + site));
    }
    EnumSet.complementOf(EnumSet.of(Fault.NONE)).forEach(fault -> all.add(fault.name()));
    EnumSet.allOf(DorisTrouble.Outage.class).forEach(outage -> all.add(outage.name()));
    return all;
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aSeedTellsTheSameStoryAgain(long seed) throws IOException {
    assertThat(Simulation.run(seed, folder)).hasToString(Simulation.run(seed, folder).toString());
  }
}
