package dev.sluice.load.internal.history;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One committed load.
 *
 * @param id also the start of the name of each data file that it wrote
 * @param time when it was committed, in ISO 8601
 * @param conflicts the link to its {@link ConflictLog}, if it has one
 */
public record LoadRecord(String id, String time, List<File> files, @Nullable String conflicts) {
  /**
   * One input.
   *
   * @param path absolute, with links resolved; {@code -} for piped input
   * @param sha256 of the bytes as stored, before any decompression
   * @param rows how many were read from it
   */
  public record File(String path, long bytes, String sha256, long rows) {}
}
