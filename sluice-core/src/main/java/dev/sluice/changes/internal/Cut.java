package dev.sluice.changes.internal;

/**
 * Where one chunk of a window lies.
 *
 * @param file for rows that stream, the number of the plan's file in which it starts
 * @param key for sorted changes, the sorter's key at which it starts, in Base64
 * @param skip how many rows from there belong to earlier chunks
 * @param rows how many rows it spans. Of a file's, the deleted ones count too
 */
public record Cut(long file, String key, long skip, long rows) {
  static final Cut EVERYTHING = new Cut(0, "", 0, Long.MAX_VALUE);
}
