package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.DeleteLookup;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.Pair;

/**
 * Finds the files that differ between a window's ends, from manifests alone. Manifests that both
 * ends list are read only if a delete has changed, or may reach a file that has. For one window.
 */
public final class Planner {
  /** With more partitions than this, looking for them costs more than reading every manifest. */
  private static final int MOST_PARTITIONS = 1000;

  /** How many more rows than a window adds are worth reading to look up its deletes. */
  public static final long AUTO_LOOKUP_ROWS = 10_000_000;

  private final Table table;
  private final Schema schema;
  private final List<Integer> key;
  private final Database scratch;
  private final DeleteIndex deletes;
  private final Map<String, Pair<Integer, StructLike>> deletePartitions = new HashMap<>();
  private boolean deletesEverywhere;
  private PlanSummary.Counts counts = PlanSummary.Counts.NONE;

  private FileFilter wanted = file -> true;

  /** Chooses data files by their metadata. */
  interface FileFilter {
    boolean test(DataFile file) throws IOException;
  }

  public Planner(Table table, Schema schema, List<Integer> key, Workspace workspace)
      throws IOException {
    if (table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          table.name() + " is encrypted, and Sluice reads plain files. Use another table.");
    }
    this.table = table;
    this.schema = schema;
    this.key = key;
    this.scratch = workspace.newDatabase();
    this.deletes = new DeleteIndex(scratch, schema);
  }

  /** Writes the plan's files to an empty store. */
  public PlanSummary plan(Ends ends, DeleteLookup lookup, PlanStore store) throws IOException {
    return plan(ends, lookup, AUTO_LOOKUP_ROWS, store);
  }

  /** The same, with another limit for {@link DeleteLookup#AUTO}. */
  public PlanSummary plan(Ends ends, DeleteLookup lookup, long autoLookupRows, PlanStore store)
      throws IOException {
    try {
      List<Ends.Listed> all = ends.manifests(table);
      scratch.transaction(
          () ->
              store.database.transaction(
                  () ->
                      compare(
                          only(all, ManifestContent.DATA),
                          only(all, ManifestContent.DELETES),
                          ends.fromSequence(),
                          store)));
    } catch (NotFoundException e) {
      throw LakeFiles.gone(e);
    }
    Map<String, String> equalityColumns = new TreeMap<>();
    deletes
        .equalitySets()
        .forEach(
            ids ->
                equalityColumns.put(
                    ids.toString(), SchemaParser.toJson(EqualityColumns.of(table, schema, ids))));
    boolean streams = counts.removedFiles() + counts.touchedFiles() == 0 && !deletes.hasKeys();
    return new PlanSummary(
        SchemaParser.toJson(schema),
        key,
        table.properties().get(TableProperties.DEFAULT_NAME_MAPPING),
        equalityColumns,
        streams,
        counts,
        streams || key.isEmpty() || lookup == DeleteLookup.OFF || ends.to() == null
            ? null
            : new PlanSummary.Lookup(
                ends.to().snapshotId(),
                lookup == DeleteLookup.ON ? Long.MAX_VALUE : autoLookupRows + counts.addedRows()));
  }

  /** Plans to read the live rows of some of a snapshot's files. */
  PlanSummary planSome(Snapshot snapshot, FileFilter files, PlanStore store) throws IOException {
    wanted = files;
    return plan(Ends.between(null, snapshot), DeleteLookup.OFF, store);
  }

  private static List<Ends.Listed> only(List<Ends.Listed> manifests, ManifestContent content) {
    return manifests.stream().filter(listed -> listed.manifest().content() == content).toList();
  }

  private void compare(
      List<Ends.Listed> data, List<Ends.Listed> deleteManifests, long fromSequence, PlanStore store)
      throws IOException {
    Set<Integer> earlierSpecs =
        data.stream()
            .filter(listed -> listed.sides() != Side.TO)
            .map(listed -> listed.manifest().partitionSpecId())
            .collect(Collectors.toSet());
    for (Ends.Listed listed : deleteManifests) {
      if (listed.sides() != Side.BOTH) {
        addDeletes(
            listed,
            delete ->
                listed.sides() == Side.TO
                    && delete.file().sequence() > fromSequence
                    && keysSuffice(delete, spec(listed), earlierSpecs));
      }
    }
    boolean relisted = data.stream().anyMatch(listed -> listed.sides() == Side.FROM);
    long oldestChanged =
        relisted
            ? matchDataFiles(data)
            : data.stream()
                .filter(listed -> listed.sides() == Side.TO)
                .mapToLong(listed -> listed.manifest().minSequenceNumber())
                .min()
                .orElse(Long.MAX_VALUE);
    boolean survivors = !earlierSpecs.isEmpty() && deletes.mayTouchSurvivors();
    for (Ends.Listed listed : deleteManifests) {
      if (listed.sides() == Side.BOTH
          && (survivors || listed.manifest().sequenceNumber() >= oldestChanged)) {
        addDeletes(listed, delete -> false);
      }
    }
    for (Ends.Listed listed : data) {
      if (listed.sides() == Side.BOTH && !(survivors && mayHoldDeletedRows(listed.manifest()))) {
        continue;
      }
      forEachDataFile(
          listed,
          file -> {
            int sides =
                relisted && listed.sides() != Side.BOTH
                    ? (int)
                        scratch.number("SELECT sides FROM files WHERE identity = ?", identity(file))
                    : listed.sides();
            // A file that was only listed again is met twice.
            if ((sides != Side.BOTH || (survivors && listed.sides() != Side.FROM))
                && wanted.test(file)) {
              consider(file, spec(listed), sides, store);
            }
          });
    }
    deletes.copyTo(store.deletes);
  }

  /** Whether a new equality delete removes its keys from every earlier file, wherever they are. */
  private boolean keysSuffice(DeleteSource delete, PartitionSpec spec, Set<Integer> earlierSpecs) {
    if (key.isEmpty()
        || earlierSpecs.isEmpty()
        || !Set.copyOf(delete.equalityIds()).equals(Set.copyOf(key))) {
      return false;
    }
    return spec.isUnpartitioned()
        || (earlierSpecs.equals(Set.of(spec.specId()))
            && spec.fields().stream()
                .allMatch(field -> field.transform().isVoid() || key.contains(field.sourceId())));
  }

  private void addDeletes(Ends.Listed listed, Predicate<DeleteSource> keysSuffice)
      throws IOException {
    forEach(
        ManifestFiles.readDeleteManifest(listed.manifest(), table.io(), table.specs()),
        listed,
        file -> {
          DeleteSource delete = DeleteSource.of(file, spec(listed));
          deletes.add(file, delete, listed.sides(), keysSuffice.test(delete));
          if (listed.sides() != Side.BOTH && !deletesEverywhere) {
            deletePartitions.putIfAbsent(
                delete.file().scope(), Pair.of(file.specId(), file.partition()));
            deletesEverywhere =
                spec(listed).isUnpartitioned() || deletePartitions.size() > MOST_PARTITIONS;
          }
        });
  }

  private boolean mayHoldDeletedRows(ManifestFile manifest) {
    if (deletesEverywhere) {
      return true;
    }
    PartitionSpec spec = requireNonNull(table.specs().get(manifest.partitionSpecId()));
    return deletePartitions.values().stream()
        .anyMatch(
            partition ->
                partition.first() == spec.specId()
                    && PartitionSummaries.mayHold(manifest, spec, partition.second()));
  }

  /** Notes the sides of each file in a manifest that differs, and returns the oldest change. */
  private long matchDataFiles(List<Ends.Listed> data) throws IOException {
    scratch.update("CREATE TABLE files (identity TEXT PRIMARY KEY, sequence INT, sides INT)");
    for (Ends.Listed listed : data) {
      if (listed.sides() != Side.BOTH) {
        forEachDataFile(
            listed,
            file ->
                scratch.update(
                    "INSERT INTO files VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sides = sides |"
                        + " excluded.sides",
                    identity(file),
                    StoredFile.sequenceOf(file),
                    listed.sides()));
      }
    }
    return scratch.number(
        "SELECT coalesce(min(sequence), ?) FROM files WHERE sides != ?", Long.MAX_VALUE, Side.BOTH);
  }

  private static String identity(DataFile file) {
    return StoredFile.sequenceOf(file) + " " + file.location();
  }

  private void consider(DataFile file, PartitionSpec spec, int sides, PlanStore store)
      throws IOException {
    StoredFile stored = StoredFile.of(file, spec);
    List<DeleteSource> naming = deletes.naming(stored);
    boolean equalityChanged = sides == Side.BOTH && deletes.equalityChanged(stored, file);
    if (sides == Side.BOTH
        && !equalityChanged
        && naming.stream().allMatch(delete -> delete.sides() == Side.BOTH)
        && !deletes.widePositionsChanged(stored)) {
      return;
    }
    if (stored.rows() < 0) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          stored.location() + " was added to the table without a row count. Compact the table.");
    } else if (stored.rows() > Integer.MAX_VALUE) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          stored.location()
              + " has over 2,147,483,647 rows. Compact the table into smaller files.");
    }
    FileTask task =
        new FileTask(
            store.tasks.size(),
            stored,
            sides,
            FileTask.constantsOf(file, spec, schema),
            naming,
            deletes.reach(stored, equalityChanged));
    store.tasks.add(task);
    counts = counts.plus(task);
  }

  private PartitionSpec spec(Ends.Listed listed) {
    return requireNonNull(table.specs().get(listed.manifest().partitionSpecId()));
  }

  private void forEachDataFile(Ends.Listed listed, Workers.ItemWork<DataFile> work)
      throws IOException {
    forEach(ManifestFiles.read(listed.manifest(), table.io(), table.specs()), listed, work);
  }

  private static <F extends ContentFile<F>> void forEach(
      ManifestReader<F> entries, Ends.Listed listed, Workers.ItemWork<F> work) throws IOException {
    try (entries) {
      for (F file : entries) {
        if (listed.counts().test(file)) {
          work.run(file);
        }
      }
    }
  }
}
