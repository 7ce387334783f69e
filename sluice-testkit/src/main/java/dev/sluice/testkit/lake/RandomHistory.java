package dev.sluice.testkit.lake;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;

/**
 * A small table that takes one random commit after another, in Parquet, Avro and ORC. The same seed
 * gives the same rows and commits, though Iceberg draws its own snapshot ids.
 *
 * <p>A new table is empty, and its first step is an append. The columns {@code id}, {@code region},
 * {@code quantity} and {@code ordered_on} are never renamed or dropped.
 */
public final class RandomHistory {
  private static final List<FileFormat> FORMATS =
      List.of(FileFormat.PARQUET, FileFormat.PARQUET, FileFormat.AVRO, FileFormat.ORC);

  /** A commit, which describes itself, or is not possible just now. */
  private interface Step {
    Optional<String> take();
  }

  private final Table table;
  private final Random random;
  private final RandomWrites writes;
  private final RandomMaintenance maintenance;
  private final RandomEvolution evolution;
  private final List<Step> steps = new ArrayList<>();

  private RandomHistory(
      Catalog catalog, TableIdentifier name, int formatVersion, long seed, Set<Integer> key) {
    if (catalog instanceof SupportsNamespaces namespaces
        && !namespaces.namespaceExists(name.namespace())) {
      namespaces.createNamespace(name.namespace());
    }
    table =
        catalog
            .buildTable(name, RandomRows.schema(key))
            .withProperty(TableProperties.FORMAT_VERSION, String.valueOf(formatVersion))
            .withProperty(TableProperties.MANIFEST_MIN_MERGE_COUNT, "6")
            .create();
    // The first draws of java.util.Random hardly differ between neighbouring seeds.
    random = new Random(new SplittableRandom(seed).nextLong());
    TableFiles files = new TableFiles(table, () -> FORMATS.get(random.nextInt(FORMATS.size())));
    writes = new RandomWrites(table, random, files);
    maintenance = new RandomMaintenance(table, random, files);
    evolution = new RandomEvolution(table, random);
    if (random.nextInt(3) > 0) {
      evolution.repartition();
    }
    offer(5, writes::append);
    offer(2, maintenance::compact);
    offer(1, evolution::addColumn);
    offer(1, evolution::repartition);
  }

  /** Creates a table whose identifier field is {@code id}, for every kind of commit. */
  public static RandomHistory keyed(
      Catalog catalog, TableIdentifier name, int formatVersion, long seed) {
    RandomHistory history = new RandomHistory(catalog, name, formatVersion, seed, Set.of(1));
    history.offerChanges();
    return history;
  }

  /** Creates a table without a key, for appends, compactions, new columns and new partitioning. */
  public static RandomHistory appendOnly(
      Catalog catalog, TableIdentifier name, int formatVersion, long seed) {
    return new RandomHistory(catalog, name, formatVersion, seed, Set.of());
  }

  private void offerChanges() {
    offer(3, onLiveRows(writes::copyOnWrite));
    offer(1, onLiveRows(writes::overwritePartition));
    offer(1, onLiveRows(writes::overwriteAll));
    offer(6, onLiveRows(writes::mergeOnRead));
    offer(2, onLiveRows(writes::globalUpsert));
    offer(2, onLiveRows(writes::partitionUpsert));
    offer(2, onLiveRows(writes::deleteByValue));
    offer(1, writes::appendToBranch);
    offer(1, maintenance::compact);
    offer(1, maintenance::compactBehindDeletes);
    offer(1, maintenance::rewriteManifests);
    offer(2, maintenance::rollBack);
    offer(1, evolution::renameColumn);
    offer(1, evolution::widenColumn);
    offer(1, evolution::dropColumn);
  }

  private void offer(int weight, Step step) {
    steps.addAll(Collections.nCopies(weight, step));
  }

  private Step onLiveRows(Function<List<PlacedRow>, String> change) {
    return () -> Optional.of(TableRows.placed(table)).filter(live -> !live.isEmpty()).map(change);
  }

  /** Makes one commit and says what it was. */
  public String step() {
    table.refresh();
    Optional<String> done = table.currentSnapshot() == null ? writes.append() : Optional.empty();
    while (done.isEmpty()) {
      done = steps.get(random.nextInt(steps.size())).take();
    }
    return done.get();
  }

  public Table table() {
    return table;
  }

  /** The current rows according to Iceberg's own reader, with the current schema. */
  public static List<Record> read(Table table) {
    return TableRows.current(table);
  }
}
