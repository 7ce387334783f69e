package dev.sluice.maintain.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.lake.internal.Listing;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.LocationUtil;

/**
 * Deletes the files that only expired snapshots had, and Sluice's own old files that no snapshot
 * has. Files are sorted by name on disk, and one stays if any file of that name is needed, so two
 * spellings of a location cannot part it from its table. A file outside the table's folders stays
 * too: it was registered from elsewhere, and may be another table's.
 */
final class Sweep {
  private static final Pattern SCHEME = Pattern.compile("^(\\p{Alnum}+:)?/*");

  // In this order after a name.
  private static final char NEEDED = '0';
  private static final char EXPIRED = '1';
  private static final char WAITING = '2';
  private static final char DUE = '3';
  private static final char FOUND = '4';

  private final Table table;
  private final Resources resources;
  private final Progress progress;
  private final Tally tally;

  /** The table is as the expiry left it. */
  Sweep(Table table, Resources resources, Progress progress, Tally tally) {
    this.table = table;
    this.resources = resources;
    this.progress = progress;
    this.tally = tally;
  }

  /** Returns what {@link Orphans#find} did: whether the folder is this table's alone. */
  boolean run(Expiry.Expired expiry, Orphans orphans) throws IOException {
    progress.stage("sweep", 0, Progress.Unit.ROWS);
    List<Snapshot> expired =
        expiry.snapshots().stream()
            .filter(snapshot -> table.snapshot(snapshot.snapshotId()) == null)
            .toList();
    tally.snapshotsExpired += expired.size();
    if (Listing.ignoresDeletes(table.io(), table.location())) {
      progress.note(
          "No file of %s is removed, because its storage has s3.delete-enabled=false, as a catalog with soft deletion sets it. Have the catalog remove the table's orphans, or stop it from sending that."
              .formatted(table.name()));
      return false;
    }
    ExpiredFiles deferred = expiry.deferred();
    List<ExpiredFiles> earlier =
        ExpiredFiles.of(table).stream().filter(list -> !list.equals(deferred)).toList();
    List<ExpiredFiles> due = earlier.stream().filter(ExpiredFiles::isDue).toList();
    long memory = resources.memory().available().bytes() / 4;
    try (Scratch scratch = new Scratch(resources)) {
      ExternalSorter manifests = scratch.sorter("manifests", memory);
      ExternalSorter files = scratch.sorter("files", memory);
      boolean ownsFolder;
      try (ExternalSorter.EntryWriter out = files.newWriter()) {
        try (ExternalSorter.EntryWriter listed = manifests.newWriter()) {
          list(table.snapshots(), NEEDED, listed, out);
          list(expired, EXPIRED, listed, out);
        }
        manifests.sort();
        forEachFirst(
            manifests,
            (mark, location, encoded) ->
                read(ManifestFiles.decode(encoded.toByteArray()), mark, out));
        for (String location : Expiry.statistics(table)) {
          add(out, location, NEEDED);
        }
        for (String location : expiry.statistics()) {
          add(out, location, EXPIRED);
        }
        // Without its list, a file that a reader may still need looks like an old orphan.
        boolean allListed = true;
        for (ExpiredFiles list : earlier) {
          char mark = due.contains(list) ? DUE : WAITING;
          add(out, list.location(table), NEEDED);
          allListed &= list.read(table, location -> add(out, location, mark)) || mark == DUE;
        }
        ownsFolder = allListed && orphans.find((location, written) -> add(out, location, FOUND));
      }
      files.sort();
      if (deferred != null) {
        deferred.write(table, work -> forEachMarked(files, EXPIRED, work));
      }
      delete(files, deferred == null, ownsFolder);
      due.forEach(list -> table.io().deleteFile(list.location(table)));
      return ownsFolder;
    }
  }

  private void delete(ExternalSorter files, boolean expired, boolean orphans) throws IOException {
    List<String> folders =
        Stream.of(
                table.location(),
                table.properties().get(TableProperties.WRITE_DATA_LOCATION),
                table.properties().get(TableProperties.WRITE_METADATA_LOCATION))
            .filter(Objects::nonNull)
            .map(folder -> withoutScheme(LocationUtil.stripTrailingSlash(folder)) + "/")
            .toList();
    forEachFirst(
        files,
        (mark, location, nothing) -> {
          if (mark == FOUND && orphans) {
            table.io().deleteFile(location);
            tally.orphansRemoved++;
          } else if ((mark == DUE || (mark == EXPIRED && expired))
              && folders.stream().anyMatch(withoutScheme(location)::startsWith)) {
            table.io().deleteFile(location);
            tally.filesRemoved++;
          }
        });
  }

  private static String withoutScheme(String location) {
    return SCHEME.matcher(location).replaceFirst("");
  }

  private static void forEachMarked(ExternalSorter files, char wanted, ExpiredFiles.Work work)
      throws IOException {
    forEachFirst(
        files,
        (mark, location, nothing) -> {
          if (mark == wanted) {
            work.run(location);
          }
        });
  }

  private void list(
      Iterable<Snapshot> snapshots,
      char mark,
      ExternalSorter.EntryWriter manifests,
      ExternalSorter.EntryWriter files)
      throws IOException {
    for (Snapshot snapshot : snapshots) {
      add(files, snapshot.manifestListLocation(), mark);
      // A snapshot holds on to its list once it has read it, so a copy is asked.
      for (ManifestFile manifest :
          SnapshotParser.fromJson(SnapshotParser.toJson(snapshot)).allManifests(table.io())) {
        manifests.put(key(manifest.path(), mark), ManifestFiles.encode(manifest));
      }
    }
  }

  private void read(ManifestFile manifest, char mark, ExternalSorter.EntryWriter out)
      throws IOException {
    add(out, manifest.path(), mark);
    try (CloseableIterable<? extends ContentFile<?>> live =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), table.specs()).select(List.of("file_path"))
            : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
      for (ContentFile<?> file : live) {
        add(out, file.location(), mark);
      }
    }
  }

  private static byte[] key(String location, char mark) {
    return (Listing.nameOf(location) + "/" + mark + location).getBytes(UTF_8);
  }

  private static void add(ExternalSorter.EntryWriter out, String location, char mark)
      throws IOException {
    out.put(key(location, mark), new byte[0]);
  }

  private interface Work {
    void run(char mark, String location, Slice value) throws IOException;
  }

  /** Shows the entries of each name that have its first mark. */
  private static void forEachFirst(ExternalSorter sorter, Work work) throws IOException {
    String name = "";
    char first = NEEDED;
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      while (entries.next()) {
        String key = new String(entries.key().toByteArray(), UTF_8);
        int mark = key.indexOf('/') + 1;
        if (!name.equals(key.substring(0, mark))) {
          name = key.substring(0, mark);
          first = key.charAt(mark);
        }
        if (key.charAt(mark) == first) {
          work.run(first, key.substring(mark + 1), entries.value());
        }
      }
    }
  }
}
