package dev.sluice.maintain.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.FileScanTask;
import org.jspecify.annotations.Nullable;

/**
 * The candidates of the partitions with the lowest hashes from some hash on, as many as one commit
 * takes.
 */
final class Round {
  private final int mostFiles;

  private final NavigableMap<Long, List<FileScanTask>> partitions = new TreeMap<>();

  /** The lowest hash that did not fit, or did only in part. */
  private @Nullable Long next;

  private int files;
  private long bytes;

  Round(int mostFiles) {
    this.mostFiles = mostFiles;
  }

  void offer(long partition, FileScanTask file, long mostBytes) {
    if (next != null && partition >= next) {
      return;
    }
    partitions.computeIfAbsent(partition, hash -> new ArrayList<>()).add(file);
    files++;
    bytes += file.length();
    while ((files > mostFiles || bytes > mostBytes) && files > 1) {
      next = partitions.lastKey();
      if (partitions.size() == 1) {
        return;
      }
      partitions.pollLastEntry().getValue().forEach(this::forget);
    }
  }

  private void forget(FileScanTask file) {
    files--;
    bytes -= file.length();
  }

  /**
   * Where the next round starts, or null. A partition that did not fit has another turn, as long as
   * that gets anywhere.
   */
  @Nullable Long following(boolean replaced) {
    if (next == null || replaced || !partitions.containsKey(next)) {
      return next;
    }
    return next == Long.MAX_VALUE ? null : next + 1;
  }

  List<FileScanTask> due(Compaction.Effort effort) {
    if (effort == Compaction.Effort.THRIFTY) {
      return partitions.values().stream()
          .flatMap(all -> WorthRewriting.among(all).stream())
          .toList();
    }
    return partitions.values().stream()
        .filter(all -> all.size() > 1 || !all.get(0).deletes().isEmpty())
        .flatMap(List::stream)
        .toList();
  }
}
