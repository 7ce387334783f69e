package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.Log;
import dev.sluice.cdc.LogEntry;
import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cdc.internal.EmbeddedConnector;
import dev.sluice.connector.Json;
import dev.sluice.ingest.Position;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * The slot's changes in commit order.
 *
 * <p>A row's own LSN is no position: transactions overlap in the WAL, and come whole when they
 * commit. So a change is numbered from the end of the commit before its transaction. That is also
 * the only kind of place that the slot is read from, or confirmed to.
 */
final class PostgresLog implements Log {
  private final Listener listener;
  private final Envelopes envelopes = new Envelopes();
  private final LogConnector.Link link;
  private final EmbeddedConnector connector;
  private Bookmark reached;
  private long changes;
  private long lastPartition;
  private boolean started;
  private @Nullable SourceRecord pending;

  /** What the log asks of the database. All but {@link #confirming} come on the reader's thread. */
  interface Listener {
    void started();

    /** The {@link Change#table} for a change that is about to be given. */
    String tableOf(long oid, long transaction);

    void confirming(long lsn);

    void stopping();
  }

  PostgresLog(Address address, Bookmark start, Listener listener) {
    this.listener = listener;
    this.reached = start;
    this.link = new LogConnector.Link(address);
    Map<String, String> settings = LogConnector.settings(start.slot(), link);
    // With nothing else in the offset, the connector starts just there and filters nothing.
    connector =
        new EmbeddedConnector(
            address.toString(), settings, Json.text(Map.of("lsn", start.lsn())), link);
  }

  @Override
  public @Nullable LogEntry next(Duration wait) throws InterruptedException {
    for (SourceRecord record = take(wait); record != null; record = take(Duration.ZERO)) {
      if (!started) {
        listener.started();
        started = true;
      }
      if (record.sourceOffset().get("lsn_commit") instanceof Long commit
          && commit > reached.lsn()) {
        pending = record;
        reached = reached.at(commit);
        changes = 0;
        return new LogEntry.Boundary(position(), reached.json());
      }
      Struct source = Envelopes.source(record);
      if (source != null) {
        return change(record, source);
      }
    }
    link.gate.idle();
    return null;
  }

  private @Nullable SourceRecord take(Duration wait) throws InterruptedException {
    SourceRecord record = pending;
    pending = null;
    return record != null ? record : connector.next(wait);
  }

  private Position position() {
    return new Position(reached.slot(), reached.lsn(), changes);
  }

  private Change change(SourceRecord record, Struct source) {
    String relation = source.getString("table");
    long transaction = source.getInt64("txId");
    lastPartition = TextRelations.namesPartition(relation) ? link.partitions.remove() : 0;
    changes++;
    Change change =
        envelopes.read(
            record,
            listener.tableOf(TextRelations.oid(relation), transaction),
            position(),
            transaction);
    change.before().replaceAll(ShortenedRow::unmarked);
    change
        .after()
        .replaceAll(
            value ->
                link.placeholder.equals(value) ? Change.UNCHANGED : ShortenedRow.unmarked(value));
    return change;
  }

  /**
   * The partition of the last change. The log names it only the first time, and else this is zero.
   */
  long lastPartition() {
    return lastPartition;
  }

  @Override
  public void acknowledge(String bookmark) {
    long lsn = Bookmark.read(bookmark).lsn();
    listener.confirming(lsn);
    link.confirm(lsn);
  }

  @Override
  public void close() {
    try (connector;
        link.gate) {
      listener.stopping();
    } finally {
      link.detach();
    }
  }
}
