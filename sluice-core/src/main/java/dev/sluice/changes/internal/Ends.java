package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The two states of a table that a window compares.
 *
 * @param from null for a table with no rows, or if {@code fromExpired}
 * @param to null for a table with no rows
 * @param fromExpired whether the first state is the expired parent of the second, which removed no
 *     file and so still shows what its parent held
 */
public record Ends(@Nullable Snapshot from, @Nullable Snapshot to, boolean fromExpired) {
  /** A manifest, the {@link Side}s that list it, and which of its entries count. */
  record Listed(ManifestFile manifest, int sides, Predicate<ContentFile<?>> counts) {}

  public static Ends between(@Nullable Snapshot from, @Nullable Snapshot to) {
    return new Ends(from, to, false);
  }

  /** No file of the first state has a higher data sequence number. */
  long fromSequence() {
    if (fromExpired) {
      return requireNonNull(to).sequenceNumber() - 1;
    }
    return from == null ? 0 : from.sequenceNumber();
  }

  List<Listed> manifests(Table table) {
    if (fromExpired) {
      return withoutParent(table, requireNonNull(to));
    }
    Map<String, Listed> all = new LinkedHashMap<>();
    list(from, Side.FROM, table.io(), all);
    list(to, Side.TO, table.io(), all);
    return List.copyOf(all.values());
  }

  private static void list(
      @Nullable Snapshot snapshot, int side, FileIO io, Map<String, Listed> all) {
    for (ManifestFile manifest :
        snapshot == null ? List.<ManifestFile>of() : snapshot.allManifests(io)) {
      if (manifest.hasAddedFiles() || manifest.hasExistingFiles()) {
        all.merge(
            manifest.sequenceNumber() + " " + manifest.path(),
            new Listed(manifest, side, file -> true),
            (first, second) -> new Listed(manifest, first.sides() | side, file -> true));
      }
    }
  }

  private static List<Listed> withoutParent(Table table, Snapshot child) {
    List<Listed> all = new ArrayList<>();
    Predicate<ContentFile<?>> inherited = inheritedBy(table, child);
    for (ManifestFile manifest : child.allManifests(table.io())) {
      if (manifest.snapshotId() != null && manifest.snapshotId() != child.snapshotId()) {
        all.add(new Listed(manifest, Side.BOTH, file -> true));
      } else if (manifest.hasDeletedFiles()) {
        throw new SluiceException(
            ErrorCode.FULL_RELOAD_NEEDED,
            "The delivered snapshot, %d, has expired, and with it the files that the next one removed."
                .formatted(child.parentId()));
      } else {
        if (manifest.hasExistingFiles()) {
          all.add(new Listed(manifest, Side.FROM, inherited));
        }
        all.add(new Listed(manifest, Side.TO, file -> true));
      }
    }
    return all;
  }

  private static Predicate<ContentFile<?>> inheritedBy(Table table, Snapshot child) {
    if (child.sequenceNumber() > 0) {
      return file -> !Objects.equals(file.fileSequenceNumber(), child.sequenceNumber());
    }
    // Format v1 has no sequence numbers, so the names of this one commit's files are held.
    Set<String> added = new HashSet<>();
    SnapshotChanges.builderFor(table)
        .snapshot(child)
        .build()
        .addedDataFiles()
        .forEach(file -> added.add(file.location()));
    return file -> !added.contains(file.location());
  }
}
