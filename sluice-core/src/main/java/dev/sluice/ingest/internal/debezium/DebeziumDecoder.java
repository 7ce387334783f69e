package dev.sluice.ingest.internal.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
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
import dev.sluice.internal.json.LongLine;
import dev.sluice.internal.text.ValueText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
  private final DecoderState state;
  private final RowTrust trust;
  private final Message ahead;

  /** By lane, the table of its last flattened row, which is all that can route a tombstone. */
  private final Map<String, Optional<TableEvents>> lastTables = new HashMap<>();

  private Message current;
  private Message spare;
  private Runnable lookAhead = () -> {};
  private @Nullable Held held;
  private @Nullable Position heldTombstone;

  /** A delete whose text is in the spare message. */
  private record Held(Position position, String place, TableEvents table) {}

  /** For messages whose decoding is never resumed. */
  public DebeziumDecoder(Ingestion ingestion, EventFormat format) {
    this(ingestion, format, new DecoderState(ingestion, new Streams() {}, null));
  }

  public DebeziumDecoder(Ingestion ingestion, EventFormat format, DecoderState state) {
    this(ingestion, format, state, format.kind() == EventFormat.Kind.FLATTENED);
  }

  /** For input that has shown whether it is flattened, whatever the format says. */
  public DebeziumDecoder(
      Ingestion ingestion, EventFormat format, DecoderState state, boolean flat) {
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
    this.state = state;
    this.trust = new RowTrust(state, standIns);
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

  /** Lets a message that is yet to be accepted count toward the types of columns with no schema. */
  public void observe(byte[] value, int from, int to) {
    try {
      ahead.load(NONE, value, from, to);
      ahead.scan();
      JsonObject row = ahead.after();
      if (row != null && ahead.schema() == null) {
        routes.find(ahead).ifPresent(route -> route.table().observe(ahead, row));
      }
    } catch (SluiceException | Refusal e) {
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
    byte[] text = value == null ? NONE : value;
    try {
      OtherFormats.checkNotFromRegistry(text);
    } catch (Refusal refusal) {
      throw refusal.at(place.get());
    }
    if (text.length <= format.maxRowSize().bytes()) {
      take(position, place, key == null ? NONE : key, text, 0, text.length);
      return;
    }
    flush();
    current.load(key == null ? NONE : key, text, 0, Math.min(text.length, LongLine.START));
    ingestion.reject(
        position,
        place.get() + (key == null ? "" : ", key " + ValueText.quote(new String(key, UTF_8))),
        tooLong(),
        current.bytes());
    noteRejection(position, current);
  }

  private String tooLong() {
    return "the event is longer than the limit of %s. Raise --max-row-size"
        .formatted(format.maxRowSize());
  }

  /** Takes a line of a file, which lies in a range of an array. */
  public void acceptLine(Position position, Supplier<String> place, byte[] text, int from, int to) {
    take(position, place, NONE, text, from, to);
  }

  /** Rejects a line that is over the limit, unless its table is left out. */
  public void acceptLongLine(Position position, String place, LongLine line) {
    flush();
    byte[] text = line.shortened();
    current.load(NONE, text, 0, text.length);
    current.salvage();
    JsonObject row = current.after() != null ? current.after() : current.before();
    Optional<String> named = Optional.of("");
    try {
      named = row == null ? named : routes.find(current).map(route -> route.table().describe(row));
    } catch (SluiceException e) {
      if (!BadEvents.isAboutEvent(e)) {
        throw e;
      }
    }
    if (named.isEmpty()) {
      ingestion.pass(position);
      return;
    }
    ingestion.reject(position, place + named.get(), tooLong(), line.start());
    noteRejection(position, current);
  }

  /**
   * Takes a tombstone that follows a gap in its lane. Compaction keeps only a key's last message,
   * so the delete before it may be gone.
   */
  public void acceptLoneTombstone(Position position, Supplier<String> place, byte[] key) {
    flush();
    current.load(key, NONE, 0, 0);
    try {
      current.scan();
      List<TableEvents> tables =
          routes.fedBy(
              state.streams.streamOf(position.lane()), state.of(position.lane()).lanes.keySet());
      if (tables.size() > 1) {
        throw JsonText.bad(
            "compaction has left only this tombstone of a delete, and it does not say which of the"
                + " topic's tables it is for. Give each table a topic of its own");
      } else if (tables.isEmpty() && flat && routes.chosen().isPresent()) {
        tombstone(position, current);
      } else if (tables.isEmpty()) {
        ingestion.pass(position);
      } else {
        tables.get(0).delete(position, current);
      }
    } catch (SluiceException e) {
      BadEvents.report(ingestion, e, position, place.get(), current::bytes);
    }
  }

  /** Events of the lane may have been removed before they were read. */
  public void missedEventsOf(String lane) {
    state.of(lane).lost.doubt(LostValues.ANY_TABLE);
  }

  private void take(
      Position position, Supplier<String> place, byte[] key, byte[] value, int from, int to) {
    Message message = current;
    message.load(key, value, from, to);
    try {
      message.scan();
      dispatch(position, place, message);
    } catch (Refusal refusal) {
      flush();
      throw refusal.at(place.get());
    } catch (SluiceException e) {
      if (BadEvents.isAboutEvent(e)) {
        flush();
      }
      BadEvents.report(ingestion, e, position, place.get(), message::bytes);
      noteRejection(position, message);
    }
  }

  private void noteRejection(Position position, Message message) {
    message.salvage();
    if (!message.mayHaveSetValues()) {
      return;
    }
    try {
      if (message.after() == null) {
        trust.rejected(position, null, message);
      } else {
        routes.find(message).ifPresent(route -> trust.rejected(position, route.table(), message));
      }
    } catch (SluiceException e) {
      if (!BadEvents.isAboutEvent(e)) {
        throw e;
      }
      trust.rejected(position, null, message);
    }
  }

  private void dispatch(Position position, Supplier<String> place, Message message) {
    Message.Action action = message.action();
    if (action == Message.Action.TOMBSTONE) {
      tombstone(position, message);
      return;
    } else if (action == Message.Action.NOTHING) {
      flush();
      followDdl(position, message);
      return;
    }
    Routes.Route route = routes.find(message).orElse(null);
    if (flat) {
      lastTables.put(position.lane(), Optional.ofNullable(route).map(Routes.Route::table));
    }
    if (route == null) {
      flush();
      ingestion.pass(position);
      return;
    }
    TableEvents table = route.table();
    if (!table.lane.equals(position.lane())) {
      state.streams.checkNew(position.lane(), table.name());
      table.lane = position.lane();
      state.of(table.lane).lanes.put(table.label(), table.lane);
    }
    if (completesKeyChange(message, table)) {
      changeKey(position, message, table);
      return;
    }
    flush();
    if (action == Message.Action.DELETE) {
      held = new Held(position, place.get(), table);
      current = spare;
      spare = message;
    } else if (action == Message.Action.TRUNCATE) {
      truncate(position, route);
    } else if (action != Message.Action.UPDATE && table.key(message).isEmpty()) {
      state
          .of(table.lane)
          .inserts
          .take(position, route, message, () -> table.upsert(position, message, null));
    } else {
      upsert(position, message, table, null);
    }
  }

  private void upsert(
      Position position, Message message, TableEvents table, @Nullable Message deleted) {
    LostValues lost = state.of(position.lane()).lost;
    trust.check(lost, table, message, deleted == null ? message : deleted);
    table.upsert(position, message, deleted);
    trust.taken(position, lost, table, message);
  }

  /**
   * A truncation is applied if it comes in order with its table's events. Other DDL that removes
   * rows is refused, but for the drops with which a snapshot starts.
   */
  private void followDdl(Position position, Message message) {
    String ddl = Provenance.isSnapshot(Provenance.marker(message)) ? null : message.ddl();
    String lane = position.lane();
    boolean alone = state.streams.isOnly(lane);
    for (Truncation statement : ddl == null ? List.<Truncation>of() : Truncation.in(ddl)) {
      Truncation.Kind kind = statement.kind();
      boolean onlyIfFed =
          kind == Truncation.Kind.DROP || (alone && kind == Truncation.Kind.PARTITIONS);
      for (Routes.Route route : routes.find(statement, message, onlyIfFed)) {
        if (onlyIfFed && !state.hasFed(route.table())) {
          // Routes also know the tables of events that were only looked ahead at.
          continue;
        } else if (kind == Truncation.Kind.DROP) {
          throw cannotRemove(route, "was dropped, and the lake would keep its rows");
        } else if (kind == Truncation.Kind.PARTITIONS) {
          throw cannotRemove(route, "lost the rows of a partition, and no event says which");
        } else if (!alone && !lane.equals(state.of(lane).lanes.get(route.table().label()))) {
          throw cannotRemove(
              route, "was truncated, and nothing tells which of its events came before that");
        }
        truncate(position, route);
      }
    }
    ingestion.pass(position);
  }

  /** A dead letter would leave rows in the lake that the source does not have. */
  private static Refusal cannotRemove(Routes.Route route, String what) {
    return new Refusal(
        ErrorCode.SNAPSHOT_NEEDED,
        "%1$s %2$s. Leave it out with --exclude-tables %1$s. If it is still wanted, have a snapshot of it sent to a new file or a new topic with one partition, and ingest that into an empty table under a new --source-id"
            .formatted(ValueText.printable(route.origin()), what));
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
    upsert(position, message, table, spare);
    Position last = heldTombstone != null ? heldTombstone : requireNonNull(held).position();
    held = null;
    heldTombstone = null;
    if (!last.lane().equals(position.lane())) {
      ingestion.pass(last);
    }
  }

  private void truncate(Position position, Routes.Route route) {
    if (state.streams.hasSiblings(position.lane())) {
      throw cannotRemove(
          route,
          "was truncated, and nothing tells which events of the topic's other partitions came"
              + " before that");
    } else if (route.isShared()) {
      throw cannotRemove(
          route,
          "was truncated, and its rows cannot be told from those of the other tables that --table"
              + " merges");
    }
    ingestion.truncate(position, route.table().name());
    state.of(position.lane()).lost.truncated(route.table().label());
    state.of(position.lane()).inserts.truncated(route);
  }

  /** Whether it stopped the decoding between two messages, so that a commit may follow. */
  public static boolean isRefusalOfMessage(SluiceException failure) {
    return failure.getCause() instanceof Refusal;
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
