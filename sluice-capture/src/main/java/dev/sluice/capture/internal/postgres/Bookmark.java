package dev.sluice.capture.internal.postgres;

import dev.sluice.connector.Json;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;

/**
 * Where the log goes on from.
 *
 * @param slot the name of both the slot and the publication
 * @param publication the publication's oid
 * @param lsn the end of a commit. Zero until the slot is known to exist
 */
record Bookmark(int format, String slot, long publication, long lsn) {
  private static final int FORMAT = 1;

  /** The name is random, so that two lakes never share a slot. */
  static Bookmark first(String database) {
    String plain = database.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_");
    String suffix = HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits(), 12);
    return new Bookmark(
        FORMAT, "sluice_" + plain.substring(0, Math.min(plain.length(), 40)) + "_" + suffix, 0, 0);
  }

  static Bookmark read(String json) {
    return Json.readState(json, Bookmark.class, FORMAT, "The place in PostgreSQL's log");
  }

  Bookmark at(long place) {
    return new Bookmark(format, slot, publication, place);
  }

  Bookmark through(long oid) {
    return new Bookmark(format, slot, oid, lsn);
  }

  String json() {
    return Json.text(this);
  }
}
