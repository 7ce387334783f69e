package dev.sluice.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What happened in one simulation, for a person to read and for runs to be compared by. */
final class Trace {
  private final List<String> lines = new ArrayList<>();
  private final Map<String, Integer> counts = new TreeMap<>();

  synchronized void step(String what) {
    lines.add(what);
  }

  synchronized void detail(String what) {
    lines.add("    " + what);
  }

  synchronized void injected(String fault, String where) {
    count(fault);
    detail(fault + " " + where);
  }

  synchronized void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }

  /** How often each kind of fault and of outcome came up. */
  synchronized Map<String, Integer> counts() {
    return Map.copyOf(counts);
  }

  @Override
  public synchronized String toString() {
    return String.join("\n", lines);
  }
}
