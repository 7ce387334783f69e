package dev.sluice.cdc;

import java.util.List;

/**
 * The rows between two {@linkplain Reading#cursorAfter cursors}. An empty one sets no limit.
 *
 * @param upTo the last key in the range
 */
public record KeyRange(List<String> after, List<String> upTo) {
  public static final KeyRange ALL = new KeyRange(List.of(), List.of());
}
