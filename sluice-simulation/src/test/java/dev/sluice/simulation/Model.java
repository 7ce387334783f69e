package dev.sluice.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.apache.iceberg.catalog.TableIdentifier;

/** The lake as it should be: a table with a key, and one that only gains rows. */
final class Model {
  private static final int KEYS = 24;
  private static final String PADDING = ".".repeat(200);

  final ModelTable orders = new ModelTable(TableIdentifier.of("shop", "orders"), true);
  final ModelTable visits = new ModelTable(TableIdentifier.of("shop", "visits"), false);
  final List<ModelTable> tables = List.of(orders, visits);
  private final int scale;
  private final String padding;
  private int made;

  /** Stages share out their work by blocks, so only large inputs keep several workers busy. */
  Model(boolean large) {
    this.scale = large ? 30 : 1;
    this.padding = large ? PADDING : "";
  }

  /** A number of rows that suits small tables, for the tables of this model. */
  int scaled(int rows) {
    return rows * scale;
  }

  Optional<ModelTable> find(TableIdentifier name) {
    return tables.stream().filter(table -> table.name.equals(name)).findFirst();
  }

  ModelTable any(SplittableRandom random) {
    return random.nextInt(3) == 0 ? visits : orders;
  }

  /** Keys are few, so that every writer meets the rows of the others. */
  Row newRow(SplittableRandom random, String writer) {
    return new Row(
        random.nextInt(scaled(KEYS)),
        random.nextBoolean() ? "east" : "west",
        writer + made++ + padding);
  }

  static void assertSame(String what, List<Row> found, List<Row> expected) {
    List<Row> extra = new ArrayList<>(found);
    List<Row> missing = new ArrayList<>(expected);
    expected.forEach(extra::remove);
    found.forEach(missing::remove);
    if (!extra.isEmpty() || !missing.isEmpty()) {
      throw new AssertionError(
          "%s lacks %s, and should not have %s"
              .formatted(what, missing, extra)
              .replace(PADDING, ""));
    }
  }
}
