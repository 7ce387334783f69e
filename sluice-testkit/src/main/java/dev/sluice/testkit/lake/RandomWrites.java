package dev.sluice.testkit.lake;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.Record;

/**
 * Commits that change rows, made the ways Spark and Flink make them. Each method says what it did.
 * The key stays unique.
 */
final class RandomWrites {
  private final Table table;
  private final Random random;
  private final RandomRows rows;
  private final TableFiles files;

  RandomWrites(Table table, Random random, TableFiles files) {
    this.table = table;
    this.random = random;
    this.rows = new RandomRows(table, random);
    this.files = files;
  }

  /** With a key, some deleted keys come back. Without one, a row is there twice. */
  Optional<String> append() {
    boolean keyed = !table.schema().identifierFieldIds().isEmpty();
    List<Record> added = new ArrayList<>();
    if (keyed && random.nextBoolean()) {
      added.addAll(rows.revived(TableRows.placed(table)));
    }
    added.addAll(rows.fresh(5 + random.nextInt(25)));
    if (!keyed) {
      added.add(added.get(0));
    }
    AppendFiles commit = random.nextBoolean() ? table.newAppend() : table.newFastAppend();
    files.data(added).forEach(commit::appendFile);
    commit.commit();
    return Optional.of("append " + added.size() + " rows");
  }

  Optional<String> appendToBranch() {
    AppendFiles commit = table.newAppend().toBranch("audit");
    files.data(rows.fresh(5)).forEach(commit::appendFile);
    commit.commit();
    return Optional.of("append to the branch audit");
  }

  /** Rewrites the files of a few rows, carrying their other rows over. */
  String copyOnWrite(List<PlacedRow> live) {
    List<PlacedRow> hit = some(live, 4);
    List<DataFile> old = hit.stream().map(PlacedRow::file).distinct().toList();
    List<Record> added = newVersions(hit);
    live.stream()
        .filter(row -> old.contains(row.file()) && !hit.contains(row))
        .forEach(row -> added.add(row.row()));
    overwrite(old, added);
    return "copy-on-write change of keys " + keys(hit);
  }

  String overwritePartition(List<PlacedRow> live) {
    Scope scope = Scope.of(table, any(live).file());
    replaceFiles(live, file -> Scope.of(table, file).equals(scope));
    return "overwrite " + scope;
  }

  String overwriteAll(List<PlacedRow> live) {
    replaceFiles(live, file -> true);
    return "overwrite everything";
  }

  private void replaceFiles(List<PlacedRow> live, Predicate<DataFile> chosen) {
    List<Record> added = rows.fresh(3);
    added.addAll(
        newVersions(some(live.stream().filter(row -> chosen.test(row.file())).toList(), 30)));
    overwrite(
        TableRows.files(table).stream().map(FileScanTask::file).filter(chosen).toList(), added);
  }

  private void overwrite(List<DataFile> old, List<Record> added) {
    OverwriteFiles commit = table.newOverwrite();
    old.forEach(commit::deleteFile);
    files.data(added).forEach(commit::addFile);
    commit.commit();
  }

  /** Updates and deletes by position. One new row may die in the commit that adds it. */
  String mergeOnRead(List<PlacedRow> live) {
    List<PlacedRow> hit = some(live, 10);
    String keys = keys(hit);
    List<Record> added = newVersions(hit);
    List<Record> stillborn = rows.fresh(random.nextInt(2));
    added.addAll(stillborn);
    List<PlacedRow> placed = files.placed(added);
    placed.stream().filter(row -> stillborn.contains(row.row())).forEach(hit::add);

    RowDelta commit = table.newRowDelta();
    placed.stream().map(PlacedRow::file).distinct().forEach(commit::addRows);
    String kind;
    if (TableUtil.formatVersion(table) >= 3) {
      kind = "deletion vectors";
      files.addDeletionVectors(commit, hit);
    } else {
      boolean wide = random.nextBoolean();
      kind = wide ? "wide position deletes" : "file-scoped position deletes";
      groups(hit, row -> wide ? Scope.of(table, row.file()) : row.file().location())
          .forEach(group -> commit.addDeletes(files.positionDeletes(group)));
    }
    commit.commit();
    return kind + " for keys " + keys;
  }

  String globalUpsert(List<PlacedRow> live) {
    List<PlacedRow> hit = some(live, 10);
    List<Record> inserted = rows.fresh(random.nextInt(3));
    List<Record> deleted = new ArrayList<>(inserted);
    hit.forEach(row -> deleted.add(row.row()));
    inserted.addAll(newVersions(hit));
    RowDelta commit = table.newRowDelta();
    commit.addDeletes(files.globalEqualityDeletes(List.of(RandomRows.KEY), deleted));
    files.data(inserted).forEach(commit::addRows);
    commit.commit();
    return "global equality upsert of keys " + keys(hit);
  }

  /** Each delete file also names a key that lives in another partition, and must survive. */
  String partitionUpsert(List<PlacedRow> live) {
    List<PlacedRow> hit = some(live, 8);
    RowDelta commit = table.newRowDelta();
    for (List<PlacedRow> group : groups(hit, row -> Scope.of(table, row.file()))) {
      DataFile neighbour = group.get(0).file();
      Scope scope = Scope.of(table, neighbour);
      List<Record> deleted = new ArrayList<>(group.stream().map(PlacedRow::row).toList());
      PlacedRow other = any(live);
      if (!scope.partition().isEmpty() && !Scope.of(table, other.file()).equals(scope)) {
        deleted.add(other.row());
      }
      commit.addDeletes(files.equalityDeletesBeside(neighbour, List.of(RandomRows.KEY), deleted));
    }
    files.data(newVersions(hit)).forEach(commit::addRows);
    commit.commit();
    return "partition-scoped equality upsert of keys " + keys(hit);
  }

  String deleteByValue(List<PlacedRow> live) {
    PlacedRow sample = any(live);
    List<String> columns =
        random.nextBoolean()
            ? List.of(RandomRows.QUANTITY)
            : List.of(RandomRows.QUANTITY, RandomRows.REGION);
    boolean global = random.nextBoolean();
    List<Record> deleted = List.of(sample.row());
    table
        .newRowDelta()
        .addDeletes(
            global
                ? files.globalEqualityDeletes(columns, deleted)
                : files.equalityDeletesBeside(sample.file(), columns, deleted))
        .commit();
    return "%s equality delete on %s, like key %d"
        .formatted(global ? "global" : "partition-scoped", columns, RandomRows.key(sample.row()));
  }

  /** Of the rows, some are left out, some changed and some written again as they were. */
  private List<Record> newVersions(List<PlacedRow> old) {
    List<Record> versions = new ArrayList<>();
    for (PlacedRow row : old) {
      int fate = random.nextInt(6);
      if (fate >= 2) {
        versions.add(fate == 2 ? row.row() : rows.updated(row.row()));
      }
    }
    return versions;
  }

  private PlacedRow any(List<PlacedRow> live) {
    return live.get(random.nextInt(live.size()));
  }

  private List<PlacedRow> some(List<PlacedRow> live, int most) {
    List<PlacedRow> shuffled = new ArrayList<>(live);
    Collections.shuffle(shuffled, random);
    return new ArrayList<>(shuffled.subList(0, Math.min(live.size(), 1 + random.nextInt(most))));
  }

  private static Collection<List<PlacedRow>> groups(
      List<PlacedRow> rows, Function<PlacedRow, Object> by) {
    return rows.stream()
        .collect(Collectors.groupingBy(by, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private static String keys(List<PlacedRow> rows) {
    return rows.stream().map(row -> RandomRows.key(row.row())).sorted().toList().toString();
  }
}
