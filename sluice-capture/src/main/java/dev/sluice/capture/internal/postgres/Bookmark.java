package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.connector.Json;
import dev.sluice.ingest.IngestOptions;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Where the log goes on from. A part that format 1 lacks is null or zero there.
 *
 * @param slot the slot's name
 * @param publication the publication's oid
 * @param lsn a place between two transactions. Zero until the slot is known to exist
 * @param lastCommit the end of the last commit that the log has given, if that is not the place
 * @param lane that of the log's positions, if it is not the slot's name
 * @param ownName that of the slot and the publication that Sluice makes, if the slot is the user's
 * @param givenPublication the name of a publication that is the user's
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Bookmark(
    int format,
    String slot,
    long publication,
    long lsn,
    long lastCommit,
    @Nullable String lane,
    @Nullable Timeline timeline,
    @Nullable String ownName,
    @Nullable String givenPublication) {
  private static final int FORMAT = 2;

  /** The name is random, so that two lakes never share a slot. */
  static Bookmark first(String database) {
    String plain = database.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_");
    String name = "sluice_" + plain.substring(0, Math.min(plain.length(), 40)) + "_" + random();
    return new Bookmark(FORMAT, name, 0, 0, 0, null, null, null, null);
  }

  private static String random() {
    return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits(), 12);
  }

  static Bookmark read(String json) {
    return Json.readState(json, Bookmark.class, FORMAT, "The place in PostgreSQL's log");
  }

  /** With the slot and the publication that the options name. Only before the slot exists. */
  Bookmark using(IngestOptions options) {
    String own = requireNonNullElse(ownName, slot);
    return new Bookmark(
        FORMAT,
        options.slot().orElse(own),
        0,
        0,
        0,
        own,
        null,
        options.slot().isPresent() ? own : null,
        options.publication().orElse(null));
  }

  boolean ownsSlot() {
    return ownName == null;
  }

  String publicationName() {
    return givenPublication != null ? givenPublication : requireNonNullElse(ownName, slot);
  }

  String laneName() {
    return requireNonNullElse(lane, slot);
  }

  long numberedFrom() {
    return lastCommit != 0 ? lastCommit : lsn;
  }

  Bookmark at(long place, long commit) {
    return new Bookmark(
        FORMAT, slot, publication, place, commit, lane, timeline, ownName, givenPublication);
  }

  Bookmark through(long oid) {
    return new Bookmark(
        FORMAT, slot, oid, lsn, lastCommit, lane, timeline, ownName, givenPublication);
  }

  Bookmark on(Timeline now) {
    return new Bookmark(
        FORMAT, slot, publication, lsn, lastCommit, lane, now, ownName, givenPublication);
  }

  /** At a place of a log whose positions have nothing to do with the earlier ones. */
  Bookmark inNewLane(long place) {
    return new Bookmark(
        FORMAT,
        slot,
        publication,
        place,
        0,
        slot + "/" + random(),
        timeline,
        ownName,
        givenPublication);
  }

  String json() {
    return Json.text(this);
  }
}
