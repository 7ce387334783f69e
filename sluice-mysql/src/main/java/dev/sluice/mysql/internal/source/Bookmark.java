package dev.sluice.mysql.internal.source;

import dev.sluice.connector.Json;
import org.jspecify.annotations.Nullable;

/**
 * A place between two transactions.
 *
 * @param created when the place's file was begun, which tells it from a later one of its name. Zero
 *     if the file has not been read yet
 * @param history null except in the lake
 */
record Bookmark(
    int format, String server, Place place, long created, SchemaHistory.@Nullable Stored history) {
  static final int FORMAT = 2;

  static Bookmark read(String json) {
    return Json.readState(json, Bookmark.class, FORMAT, "The source's checkpoint");
  }

  /**
   * Whether the lake may have rows of the next transaction that were only prepared. Format 1 means
   * that, so a bookmark keeps it until it moves.
   */
  boolean mayPrecedeEarlyRows() {
    return format == 1;
  }

  Bookmark at(Place next, long fileCreated) {
    return new Bookmark(next.equals(place) ? format : FORMAT, server, next, fileCreated, null);
  }

  Bookmark with(SchemaHistory.Stored stored) {
    return new Bookmark(format, server, place, created, stored);
  }
}
