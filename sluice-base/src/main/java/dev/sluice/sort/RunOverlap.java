package dev.sluice.sort;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Decides which runs to merge, from their key ranges alone. */
final class RunOverlap {
  private RunOverlap() {}

  static List<Run> byFirstKey(List<Run> runs) {
    return runs.stream()
        .sorted(Comparator.comparing(Run::firstKey, Arrays::compareUnsigned))
        .toList();
  }

  /** The largest set of runs whose ranges all contain one key. */
  static List<Run> deepest(List<Run> runs) {
    PriorityQueue<Run> open =
        new PriorityQueue<>(Comparator.comparing(Run::lastKey, Arrays::compareUnsigned));
    int depth = 0;
    byte[] deepestKey = new byte[0];
    for (Run run : byFirstKey(runs)) {
      while (!open.isEmpty()
          && Arrays.compareUnsigned(open.element().lastKey(), run.firstKey()) < 0) {
        open.remove();
      }
      open.add(run);
      if (open.size() > depth) {
        depth = open.size();
        deepestKey = run.firstKey();
      }
    }
    byte[] key = deepestKey;
    return runs.stream()
        .filter(run -> Arrays.compareUnsigned(run.firstKey(), key) <= 0)
        .filter(run -> Arrays.compareUnsigned(run.lastKey(), key) >= 0)
        .toList();
  }

  /**
   * The next round of merges: none once no more than {@code fanIn} runs overlap anywhere. Only as
   * many runs are rewritten as it takes to get there, the smallest first.
   */
  static List<List<Run>> nextMerges(List<Run> runs, int fanIn) {
    List<Run> crowd = new ArrayList<>(deepest(runs));
    crowd.sort(Comparator.comparingLong(Run::dataEnd));
    List<List<Run>> merges = new ArrayList<>();
    int excess = crowd.size() - fanIn;
    for (int from = 0; excess > 0 && crowd.size() - from > 1; ) {
      int count = Math.min(Math.min(fanIn, excess + 1), crowd.size() - from);
      merges.add(crowd.subList(from, from + count));
      from += count;
      excess -= count - 1;
    }
    return merges;
  }
}
