package dev.sluice.ingest.internal.debezium;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Passes Debezium's JSON messages to an ingestion. For one thread.
 *
 * <p>A change of key is a delete and then a create, which may leave out values that only the old
 * row has. So each delete, with its tombstone, is held back until the next message or {@link
 * #flush}. The ingestion hears nothing of a held message, so a commit's positions never cover one.
 * Commit without flushing while messages are coming, and resume from {@link
 * Ingestion#savedPositions}. Flush at the end of the input, or when it has gone quiet.
 *
 * <p>A bad event goes to {@link Ingestion#reject}. Bytes are copied, so the caller may reuse them.
 */
public final class DebeziumDecoder {
  private static final byte[] NONE = new byte[0];

  private final Ingestion ingestion;
  private final EventFormat format;
  private final boolean flat;
  private final Placeholders placeholders;
  private final Routes routes;
  private final Message ahead;

  /** By lane, the table of its last flattened row, which is all that can route a tombstone. */
  private final Map<String, Optional<TableEvents>> lastTables = new HashMap<>();

  private Message current;
  private Message spare;
  private Runnable lookAhead = () -> {};
  private Predicate<String> unordered = lane -> false;
  private @Nullable Held held;
  private @Nullable Position heldTombstone;

  /** A delete whose text is in the spare message. */
  private record Held(Position position, String place, TableEvents table) {}

  public DebeziumDecoder(Ingestion ingestion, EventFormat format) {
    this(ingestion, format, format.kind() == EventFormat.Kind.FLATTENED);
  }

  /** For input that has shown whether it is flattened, whatever the format says. */
  public DebeziumDecoder(Ingestion ingestion, EventFormat format, boolean flat) {
    if (format.kind() == EventFormat.Kind.CSV || format.kind() == EventFormat.Kind.JSONL) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "This source holds Debezium's JSON, so --format must be debezium or flattened.");
    }
    JsonLimits limits = new JsonLimits(format.maxColumns(), format.maxDepth());
    SchemaCache schemas = new SchemaCache();

    TableEvents.Scratch scratch =
        new TableEvents.Scratch(new Buffer(0), new Buffer(0), () -> lookAhead.run());
    Placeholders standIns = new Placeholders(format.unavailableValue(), limits);
    this.ingestion = ingestion;
    this.format = format;
    this.flat = flat;
    this.placeholders = standIns;
    this.routes =
        new Routes(
            ingestion,
            table ->
                new TableEvents(
                    ingestion, new DebeziumValues(table, format, limits, standIns), scratch));
    this.current = new Message(flat, limits, schemas);
    this.spare = new Message(flat, limits, schemas);
    this.ahead = new Message(flat, limits, schemas);
  }

  /**
   * Names what to call before a column's type is guessed. It should {@link #observe} what is to
   * come.
   */
  public void lookAheadWith(Runnable observer) {
    lookAhead = observer;
  }

  /** Names the lanes that hold only part of a table's events, with no order to the other parts. */
  public void refuseTruncatesIn(Predicate<String> lanes) {
    unordered = lanes;
  }

  /** Lets a message that is yet to be accepted count toward the types of columns with no schema. */
  public void observe(byte[] value, int from, int to) {
    try {
      ahead.load(NONE, value, from, to);
      ahead.scan();
      JsonObject row = ahead.after();
      if (row != null && ahead.schema() == null) {
        routes.find(ahead).ifPresent(table -> table.observe(ahead, row));
      }
    } catch (SluiceException e) {
      // It is reported when its turn comes.
    }
  }

  /**
   * Takes a message. Its key and its value may each be absent.
   *
   * @param place where a person finds it. It is asked only during this call
   */
  public void accept(
      Position position, Supplier<String> place, byte @Nullable [] key, byte @Nullable [] value) {
    accept(position, place, key, value == null ? NONE : value, 0, value == null ? 0 : value.length);
  }

  /** Takes a message whose value lies in a range of an array. */
  public void accept(
      Position position,
      Supplier<String> place,
      byte @Nullable [] key,
      byte[] value,
      int from,
      int to) {
    if (to - from > format.maxRowSize().bytes()) {
      flush();
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s: the event is longer than the limit of %s. Raise --max-row-size."
              .formatted(place.get(), format.maxRowSize()));
    }
    Message message = current;
    message.load(key == null ? NONE : key, value, from, to);
    try {
      message.scan();
      dispatch(position, place, message);
    } catch (SluiceException e) {
      if (BadEvents.isAboutEvent(e)) {
        flush();
      }
      BadEvents.report(ingestion, e, position, place.get(), message::bytes);
    }
  }

  private void dispatch(Position position, Supplier<String> place, Message message) {
    Message.Action action = message.action();
    if (action == Message.Action.TOMBSTONE) {
      tombstone(position, message);
      return;
    }
    Optional<TableEvents> routed =
        action == Message.Action.NOTHING ? Optional.empty() : routes.find(message);
    if (action != Message.Action.NOTHING && flat) {
      lastTables.put(position.lane(), routed);
    }
    if (routed.isPresent() && completesKeyChange(message, routed.get())) {
      changeKey(position, message, routed.get());
      return;
    }
    flush();
    if (routed.isEmpty()) {
      ingestion.pass(position);
    } else if (action == Message.Action.DELETE) {
      held = new Held(position, place.get(), routed.get());
      current = spare;
      spare = message;
    } else if (action == Message.Action.TRUNCATE) {
      truncate(position, routed.get());
    } else {
      routed.get().upsert(position, message, null);
    }
  }

  private void tombstone(Position position, Message message) {

    if (held != null
        && heldTombstone == null
        && held.position().lane().equals(position.lane())
        && (!flat || message.hasKeyOf(spare))) {
      heldTombstone = position;
      return;
    }
    flush();
    Optional<TableEvents> table = flat ? tableOf(position.lane()) : Optional.empty();
    if (table.isPresent()) {
      table.get().delete(position, message);
    } else {
      ingestion.pass(position);
    }
  }

  private Optional<TableEvents> tableOf(String lane) {
    Optional<TableEvents> table = lastTables.getOrDefault(lane, routes.chosen());
    if (table.isEmpty() && !lastTables.containsKey(lane)) {
      throw JsonText.bad(
          "a tombstone does not name its table. Name it with --table, or have the connector rewrite"
              + " deletes and leave out --format flattened");
    }
    return table;
  }

  private boolean completesKeyChange(Message message, TableEvents table) {
    JsonObject row = message.after();
    if (held == null
        || row == null
        || !held.table().equals(table)
        || message.action() == Message.Action.UPDATE
        || !message.sharesOrigin(spare)) {
      return false;
    }
    return IntStream.range(0, row.size())
        .anyMatch(member -> placeholders.matches(row.text(), row.start(member), row.end(member)));
  }

  private void changeKey(Position position, Message message, TableEvents table) {
    table.upsert(position, message, spare);
    Position last = heldTombstone != null ? heldTombstone : requireNonNull(held).position();
    held = null;
    heldTombstone = null;
    if (!last.lane().equals(position.lane())) {
      ingestion.pass(last);
    }
  }

  private void truncate(Position position, TableEvents table) {
    if (unordered.test(position.lane())) {
      throw JsonText.bad(
          "the table was truncated, and nothing tells which events of the topic's other partitions"
              + " came before that. Send the table to a topic with one partition, and ingest that"
              + " into an empty table");
    } else if (routes.isShared(table)) {
      throw JsonText.bad(
          "one of several tables that --table merges was truncated, and its rows cannot be told"
              + " from the others'. Ingest each into a table of its own");
    }
    ingestion.truncate(position, table.name());
  }

  /** Whether a delete is being held back. */
  public boolean isHolding() {
    return held != null;
  }

  /** Passes on whatever is held back. */
  public void flush() {
    Held delete = held;
    Position tombstone = heldTombstone;
    if (delete == null) {
      return;
    }
    held = null;
    heldTombstone = null;
    try {
      delete.table().delete(delete.position(), spare);
    } catch (SluiceException e) {
      BadEvents.report(ingestion, e, delete.position(), delete.place(), spare::bytes);
    }
    if (tombstone != null) {
      ingestion.pass(tombstone);
    }
  }
}
