package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.connector.Json;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A place between two transactions.
 *
 * @param created when the place's file was begun, which tells it from a later one of its name. Zero
 *     if the file has not been read yet
 * @param gtids the transactions before it, by which it is found on another server. Null if unknown
 * @param lane that of the log's positions, unless this is the first log that the source has read
 * @param history null except in the lake
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Bookmark(
    int format,
    String server,
    Place place,
    long created,
    @Nullable String gtids,
    @Nullable String lane,
    SchemaHistory.@Nullable Stored history) {
  static final int FORMAT = 3;

  static Bookmark first(String server, Place place) {
    return new Bookmark(FORMAT, server, place, 0, null, null, null);
  }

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

  String laneName() {
    return requireNonNullElse(lane, "binlog");
  }

  Bookmark at(Place next, long fileCreated) {
    return new Bookmark(
        next.equals(place) ? format : FORMAT, server, next, fileCreated, gtids, lane, null);
  }

  Bookmark after(@Nullable String transactions) {
    return new Bookmark(format, server, place, created, transactions, lane, history);
  }

  /** For a log whose positions have nothing to do with the earlier ones. */
  Bookmark inNewLane() {
    return new Bookmark(
        format, server, place, created, gtids, "binlog/" + UUID.randomUUID(), history);
  }

  Bookmark with(SchemaHistory.Stored stored) {
    return new Bookmark(format, server, place, created, gtids, lane, stored);
  }
}
