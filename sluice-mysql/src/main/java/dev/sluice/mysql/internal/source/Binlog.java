package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.Log;
import dev.sluice.cdc.LogEntry;
import dev.sluice.cdc.internal.EmbeddedConnector;
import dev.sluice.connector.Deadline;
import dev.sluice.connector.Errors;
import dev.sluice.connector.Json;
import dev.sluice.connector.NoAnswerException;
import dev.sluice.ingest.Position;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The binary log from a bookmark on: keeps the place, and marks where transactions end. */
final class Binlog implements Log {
  private static final long LOW_BITS = 0xFFFF_FFFFL;

  private final MySqlAddress address;
  private final Server server;
  private final TableChanges changes;
  private final Transactions transactions;
  private final EventTap tap = new EventTap();
  private final EmbeddedConnector connector;
  private Bookmark bookmark;
  private Place place;
  private long created;
  private int unpacked;

  Binlog(
      MySqlAddress address,
      Server server,
      Map<String, String> login,
      Bookmark from,
      TableChanges changes,
      Transactions transactions) {
    this.address = address;
    this.server = server;
    this.changes = changes;
    this.transactions = transactions;
    this.bookmark = from;
    this.place = from.place();
    this.created = from.created();
    Map<String, String> settings = new HashMap<>(login);
    settings.put("schema.history.internal", NoHistory.class.getName());
    settings.put("snapshot.mode", "no_data");
    settings.put("database.include.list", "\\z.");
    settings.put("gtid.ignore.on.recovery", "true");
    // The client would connect again in the middle of a transaction.
    settings.put("connect.keep.alive", "false");
    // This has the server send heartbeats, so that an idle log is not silent.
    settings.put("connect.keep.alive.interval.ms", Long.toString(Deadline.limit().toMillis() / 4));
    // The server must wait out a long commit, or a low rate limit.
    settings.put("binlog.net.write.timeout", "86400");
    this.connector =
        new EmbeddedConnector(
            address.toString(),
            settings,
            Json.text(Map.of("file", place.file(), "pos", place.offset())),
            tap);
  }

  @Override
  public @Nullable LogEntry next(Duration wait) throws InterruptedException {
    try {
      LogEntry entry = changes.poll();
      while (entry == null) {
        if (transactions.hasCommitted()) {
          transactions.giveCommitted(place.ordinal());
          markBoundary();
          entry = changes.poll();
          continue;
        }
        BinlogEvent event = tap.next(wait);
        if (event == null) {
          checkAlive();
          return null;
        }
        take(event);
        entry = changes.poll();
      }
      return entry;
    } catch (SQLException e) {
      throw address.explain(e);
    } catch (IOException e) {
      throw new SluiceException(
          ErrorCode.SOURCE_FAILED,
          "The event before %s in the log of %s cannot be read: %s. Run with --resnapshot for its table."
              .formatted(place, address, Errors.reason(e)),
          e);
    }
  }

  private void checkAlive() throws InterruptedException, SQLException {
    boolean ended = tap.isDisconnected();
    try {
      // It gives no records, but throws if the connector has failed.
      connector.next(ended ? Duration.ofSeconds(2) : Duration.ZERO);
    } catch (SluiceException e) {
      if (!(NoAnswerException.orElse(e) instanceof NoAnswerException)) {
        server.checkStillHas(bookmark);
      }
      throw e;
    }
    if (ended) {
      server.checkStillHas(bookmark);
      throw new SluiceException(
          ErrorCode.SOURCE_FAILED,
          "%s has stopped sending its log, at %s. Run again.".formatted(address, place));
    }
  }

  private void take(BinlogEvent event) throws IOException, SQLException {
    EventType type = event.type();
    if (type == EventType.HEARTBEAT || type == EventType.HEARTBEAT_V2) {
      return;
    } else if (type == EventType.ROTATE) {
      Place next = new Place(event.text(Long.BYTES, event.body().length), event.data().getLong(0));
      created = next.file().equals(place.file()) ? created : 0;
      place = next;
      return;
    } else if (type == EventType.FORMAT_DESCRIPTION) {
      if (created != 0 && created != event.time()) {
        throw server.lost(
            "has another "
                + place.file()
                + " than the one that was read before: its binary log was reset");
      }
      created = event.time();
    }
    advance(event);
    long ordinal = place.ordinal();
    changes.moveTo(ordinal, unpacked);
    transactions.take(event, ordinal);
    markBoundary();
  }

  private void markBoundary() {
    // A replica can ask for no offset beyond 32 bits. The next file follows at once.
    if (transactions.isBetween() && place.offset() <= LOW_BITS) {
      bookmark = bookmark.at(place, created);
      changes.add(
          new LogEntry.Boundary(
              new Position(TableChanges.LANE, place.ordinal(), Long.MAX_VALUE),
              Json.text(bookmark)));
    }
  }

  /** The events at the head of a file are sent, with no end, wherever in it the reading starts. */
  private void advance(BinlogEvent event) {
    long length =
        event.end() != 0
            ? (event.end() - place.offset()) & LOW_BITS
            : transactions.isBetween() ? 0 : event.length();
    if (length == 0 || length > Integer.MAX_VALUE) {
      unpacked++;
    } else {
      unpacked = 0;
      place = new Place(place.file(), place.offset() + length);
    }
  }

  /** The server keeps its log by age, whoever has read it. */
  @Override
  public void acknowledge(String stored) {}

  @Override
  public void close() {
    tap.close();
    connector.close();
  }
}
