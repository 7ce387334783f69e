package dev.sluice.capture.internal.postgres;

import dev.sluice.cells.ValueText;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A table that others inherit from, so that a query of it shows their rows too.
 *
 * <p>They cannot be followed as one table, the way partitions are. No key is unique across them,
 * and a new child is not published with its parent, so its first rows are not in the log.
 *
 * @param parent its schema and name, as {@code --tables} has them
 * @param child one of its children
 */
record Inheritance(String parent, String child) {
  private static final Pattern TIMESCALE_CHUNK = Pattern.compile("\\._hyper_\\d+_\\d+_chunk$");

  /** How the user names a parent to ask for its own rows alone. */
  static String only(String parent) {
    return "ONLY " + parent;
  }

  /** The cause and a cure, as the start of a sentence. */
  String forIngest(List<String> patterns) {
    return isHypertable()
        ? cause() + " Export its rows to a file for sluice load"
        : "%s To take its own rows alone, and each chosen child as a table of its own, run with --tables '%s,%s'"
            .formatted(
                cause(), patterns.isEmpty() ? "*" : String.join(",", patterns), only(parent));
  }

  String forVerify() {
    return ValueText.printable(
        isHypertable()
            ? cause() + " The lake does not follow it."
            : "%s To compare its own rows alone, run with --source-table '%s'."
                .formatted(cause(), only(parent)));
  }

  private boolean isHypertable() {
    return TIMESCALE_CHUNK.matcher(child).find();
  }

  private String cause() {
    return (isHypertable()
            ? "%s is a TimescaleDB hypertable. Its rows are in chunks, such as %s, which Sluice"
                + " cannot follow as one table."
            : "%s shows the rows of tables that inherit from it, such as %s, and Sluice cannot"
                + " follow them as one table.")
        .formatted(parent, child);
  }
}
