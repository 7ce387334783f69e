package dev.sluice.doris.internal;

import dev.sluice.connector.Digests;
import dev.sluice.connector.Json;
import dev.sluice.deliver.Window;
import dev.sluice.doris.internal.client.DorisAddress;
import java.util.List;

/**
 * Makes labels: readable names, and a digest that keeps apart what those fold together. At most 128
 * letters, digits, dashes and underscores.
 */
record Labels(DorisAddress target, String sourceId, String incarnation) {
  private static final int LONGEST_NAME = 24;

  static Labels of(DorisAddress target, Window window) {
    return new Labels(target, window.sourceId(), window.incarnation());
  }

  /** A chunk that outgrows the chunk size goes in several pieces. */
  String piece(Window window, long chunk, int piece) {
    return start("w" + window.number(), window.id())
        + "_c"
        + chunk
        + (piece == 0 ? "" : "-" + piece);
  }

  /** The start of the labels that fence a window. They are the same whatever its plan. */
  String window(long number) {
    return start("w" + number, incarnation);
  }

  /** The same for the n-th first window into the target, whatever its incarnation. */
  String firstWindow(long generation) {
    return start("first" + generation, "");
  }

  String witness(Window window, long number) {
    return window(window.number()) + "_s" + number;
  }

  private String start(String step, String of) {
    String digest = Digests.of(Json.text(List.of(target.database(), target.table(), sourceId, of)));
    return String.join(
        "_",
        "sluice",
        plain(target.database()),
        plain(target.table()),
        step,
        digest.substring(0, 20));
  }

  private static String plain(String name) {
    String plain = name.replaceAll("[^A-Za-z0-9_-]", "_");
    return plain.substring(0, Math.min(plain.length(), LONGEST_NAME));
  }
}
