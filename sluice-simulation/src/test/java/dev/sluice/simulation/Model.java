package dev.sluice.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.apache.iceberg.catalog.TableIdentifier;

/** The lake as it should be: a table with a key, and one that only gains rows. */
final class Model {
  private static final int KEYS = 24;

  final ModelTable orders = new ModelTable(TableIdentifier.of("shop", "orders"), true);
  final ModelTable visits = new ModelTable(TableIdentifier.of("shop", "visits"), false);
  final List<ModelTable> tables = List.of(orders, visits);
  private int made;

  Optional<ModelTable> find(TableIdentifier name) {
    return tables.stream().filter(table -> table.name.equals(name)).findFirst();
  }

  ModelTable any(SplittableRandom random) {
    return random.nextInt(3) == 0 ? visits : orders;
  }

  /** Keys are few, so that every writer meets the rows of the others. */
  Row newRow(SplittableRandom random, String writer) {
    return new Row(random.nextInt(KEYS), random.nextBoolean() ? "east" : "west", writer + made++);
  }

  static void assertSame(String what, List<Row> found, List<Row> expected) {
    List<Row> extra = new ArrayList<>(found);
    List<Row> missing = new ArrayList<>(expected);
    expected.forEach(extra::remove);
    found.forEach(missing::remove);
    if (!extra.isEmpty() || !missing.isEmpty()) {
      throw new AssertionError(
          "%s lacks %s, and should not have %s".formatted(what, missing, extra));
    }
  }
}
