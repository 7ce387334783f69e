package dev.sluice.maintain.internal;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.Places;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.TableFacts;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Replaces small files, and files with deletes, a bounded number at a time. Each commit is a {@code
 * replace}, which deliveries step over.
 */
final class Compaction {
  static final long START = Long.MIN_VALUE;
  private static final int ATTEMPTS = 3;

  private static final int LEAST_FILES = 1000;

  // The heap that a file takes until the commit: its task, its deletes, and its successor's entry.
  private static final int BYTES_PER_FILE = 2500;
  private static final int BYTES_PER_COLUMN = 150;

  private final Lake lake;
  private final TableIdentifier name;
  private final Effort effort;
  private final Resources resources;
  private final Progress progress;
  private final Tally tally;

  /** Starts the names of its own files, which it does not take up again. */
  private final String writeId = UUID.randomUUID().toString();

  /** Which of a partition's candidates are rewritten. */
  enum Effort {
    /** Every file with deletes, and all small ones if there are several. */
    THOROUGH(1L << 30, Long.MAX_VALUE),
    /** Those that {@link WorthRewriting} picks, for a short while, since commits are waiting. */
    THRIFTY(256L << 20, TimeUnit.SECONDS.toNanos(5));

    final long bytesInACommit;

    /** After this no new round begins. */
    final long nanos;

    Effort(long bytesInACommit, long nanos) {
      this.bytesInACommit = bytesInACommit;
      this.nanos = nanos;
    }
  }

  Compaction(
      Lake lake,
      TableIdentifier name,
      Effort effort,
      Resources resources,
      Progress progress,
      Tally tally) {
    this.effort = effort;
    this.lake = lake;
    this.name = name;
    this.resources = resources;
    this.progress = progress;
    this.tally = tally;
  }

  /** Starts at a partition's hash. Returns where to go on, or null at the end. */
  @Nullable Long run(long start) throws IOException {
    long started = System.nanoTime();
    Table table = lake.table(name);
    long newest = table.currentSnapshot() == null ? 0 : table.currentSnapshot().sequenceNumber();
    NewFiles files = new NewFiles(table, writeId, location -> {});
    Long from = table.currentSnapshot() == null ? null : start;
    for (int attempt = 1; from != null; attempt++) {
      table.refresh();
      Round round = plan(table, from, newest);
      List<FileScanTask> due = round.due(effort);
      boolean replaced = !due.isEmpty() && replace(table, due, files);
      if (replaced || due.isEmpty() || attempt == ATTEMPTS) {
        tally.filesSkipped += replaced ? 0 : due.size();

        from = round.following(replaced);
        attempt = 0;
        if (System.nanoTime() - started > effort.nanos) {
          break;
        }
      }
    }
    return from;
  }

  private Round plan(Table table, long from, long newest) throws IOException {
    long small = TableFacts.targetFileBytes(table) / 4;
    // Equality deletes apply within one spec, and their writer may not have moved on to the new.
    boolean leavesOldSpecs = effort == Effort.THRIFTY && TableFacts.hasEqualityDeletes(table);
    Round round = new Round(mostFiles(table));
    try (CloseableIterable<FileScanTask> all = table.newScan().planFiles()) {
      for (FileScanTask file : all) {
        boolean hasDead =
            effort == Effort.THOROUGH ? !file.deletes().isEmpty() : WorthRewriting.isWasteful(file);
        if ((file.length() < small || hasDead)
            && !(leavesOldSpecs && file.spec().specId() != table.spec().specId())
            && file.file().dataSequenceNumber() <= newest
            && !file.file().location().contains(writeId)) {
          long partition =
              Places.fileId(
                  file.spec().specId() + "/" + file.spec().partitionToPath(file.partition()));
          if (partition >= from) {
            round.offer(partition, file, effort.bytesInACommit);
          }
        }
      }
    }
    return round;
  }

  /** Each commit lists all of the table's files, so it takes as many as the memory allows. */
  private int mostFiles(Table table) {
    long memory = Share.COMPACTED_FILES.of(resources.memory().available().bytes());
    long each = BYTES_PER_FILE + (long) BYTES_PER_COLUMN * table.schema().idToName().size();
    return effort == Effort.THRIFTY
        ? LEAST_FILES
        : Bytes.clamp(memory / each, LEAST_FILES, 100 * LEAST_FILES);
  }

  /** Returns false if another writer has changed one of the files meanwhile. */
  private boolean replace(Table table, List<FileScanTask> old, NewFiles files) throws IOException {
    Snapshot read = table.currentSnapshot();
    List<DataFile> written = new Rewrite(lake, name, table, resources, progress).run(old, files);
    RewriteFiles commit = table.newRewrite().validateFromSnapshot(read.snapshotId());
    // With the sequence number that was read, equality deletes that came later still apply. They
    // would miss rows that have moved to another spec, so there they must fail the commit.
    if (old.stream().allMatch(file -> file.spec().specId() == table.spec().specId())) {
      commit.dataSequenceNumber(read.sequenceNumber());
    }
    for (FileScanTask file : old) {
      commit.deleteFile(file.file());
      file.deletes().stream().filter(ContentFileUtil::isFileScoped).forEach(commit::deleteFile);
    }
    written.forEach(commit::addFile);
    try {
      commit.commit();
    } catch (ValidationException | CommitFailedException e) {
      // Even a conflict can be this very commit, sent twice, so the files are left to become
      // orphans.
      LoggerFactory.getLogger(Compaction.class)
          .debug("A compaction of {} lost to another writer", name, e);
      return false;
    }
    tally.filesRewritten += old.size();
    tally.filesWritten += written.size();
    return true;
  }
}
