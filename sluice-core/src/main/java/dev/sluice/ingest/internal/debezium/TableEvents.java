package dev.sluice.ingest.internal.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.SluiceException;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.ingest.internal.LakeView;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.InferredColumns;
import dev.sluice.internal.json.JsonColumns;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.text.ValueText;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns the row events of one table into calls of its writer. */
final class TableEvents {
  private static final Pattern STAND_IN =
      Pattern.compile(
          "null|false|0(\\.0+)?|\"(|AA==|0(\\.0+)?|1970-01-01T00:00:00(\\.0+)?Z)\"|\\[]|\"?\\{}\"?");

  private final Ingestion ingestion;
  private final DebeziumValues values;
  private final Scratch scratch;
  private final List<String> namedKey;
  private final LakeView lake;
  private final String label;
  private final InferredColumns ofEnvelopes;
  private final InferredColumns ofFlatRows;

  private InferredColumns inferred;
  private List<String> sourceKey = List.of();
  private List<byte[]> writtenKey = List.of();
  private @Nullable ConnectSchema schema;
  private JsonColumns columns;
  private @Nullable CellWriter writer;
  private @Nullable List<String> keyInLake;

  /** The lane of the last event that was for this table. */
  String lane = "";

  /** The columns that are read from an old row: the key's if the options name it, or else all. */
  private boolean[] identifying = new boolean[0];

  /** What all tables share. */
  record Scratch(Buffer before, Buffer after, Runnable lookAhead) {}

  TableEvents(Ingestion ingestion, DebeziumValues values, Scratch scratch) {
    this.ingestion = ingestion;
    this.values = values;
    this.scratch = scratch;
    this.lake = new LakeView(ingestion);
    this.label = values.table().toString();
    this.namedKey = ingestion.options().key(values.table());
    Supplier<List<NestedField>> known = () -> ingestion.knownColumns(values.table());
    this.ofEnvelopes = new InferredColumns(values, values.limits(), Set.of(), known);
    this.ofFlatRows = new InferredColumns(values, values.limits(), Message.ROUTING, known);
    this.inferred = ofEnvelopes;
    this.columns = inferred.columns();
  }

  TableIdentifier name() {
    return values.table();
  }

  /** The name as text. */
  String label() {
    return label;
  }

  /** The key that the table has, or will have once it takes this message. */
  List<String> key(Message message) {
    adoptKey(message);
    return key();
  }

  private List<String> key() {
    if (!namedKey.isEmpty() || !sourceKey.isEmpty()) {
      return namedKey.isEmpty() ? sourceKey : namedKey;
    } else if (keyInLake == null) {
      keyInLake = lake.key(name());
    }
    return keyInLake;
  }

  /**
   * The members that hold a row's key, in the order of their names. None unless the table could
   * store each of them.
   */
  int[] keyMembers(JsonObject row) {
    ColumnNames names =
        new ColumnNames(IntStream.range(0, row.size()).mapToObj(row::name).toList());
    int[] members =
        key().stream().sorted(String.CASE_INSENSITIVE_ORDER).mapToInt(names::find).toArray();
    return Arrays.stream(members).allMatch(member -> isStorable(row, member))
        ? members
        : new int[0];
  }

  /** The table and the row's key, to follow a place. */
  String describe(JsonObject row) {
    List<String> key = Arrays.stream(keyMembers(row)).mapToObj(row::show).toList();
    return ", table "
        + ValueText.printable(label)
        + (key.isEmpty() ? "" : ", key " + String.join(", ", key));
  }

  private boolean isStorable(JsonObject row, int member) {
    if (row.isNull(member) || values.isStandIn(row.text(), row.start(member), row.end(member))) {
      return false;
    }
    int column = columns.find(row.name(member));
    try {
      columns.bind(row);
      return column < 0 || columns.tryAdd(column, row, new Buffer(0));
    } catch (SluiceException unfit) {
      return false;
    }
  }

  void observe(Message message, JsonObject row) {
    (message.isFlat() ? ofFlatRows : ofEnvelopes).observe(row);
  }

  /**
   * Applies a new or changed row.
   *
   * @param deleted the delete that, with this message, makes one change of key
   */
  void upsert(Position position, Message message, @Nullable Message deleted) {
    JsonObject after = requireNonNull(message.after());
    adopt(message);
    Set<Integer> unchanged = encode(after);
    boolean update =
        deleted != null
            || message.action() == Message.Action.UPDATE
            || (message.action() == Message.Action.UPSERT && !unchanged.isEmpty());
    if (update) {
      JsonObject before = deleted == null ? message.before() : oldRow(deleted);
      checkIdentifies(before, message);
      if (before != null) {
        encodeOld(before);
      }
      writer()
          .updateCells(
              position, before == null ? null : scratch.before(), scratch.after(), unchanged);
    } else if (unchanged.isEmpty()) {
      writer().insertCells(position, scratch.after());
    } else {
      throw unavailable(
          columns.fields().get(unchanged.iterator().next()).name(),
          "the row is new, and the delete of its old key did not come just before it");
    }
  }

  void delete(Position position, Message message) {
    JsonObject before = oldRow(message);
    adopt(message);
    if (schema == null && columns.bind(before) >= 0) {
      inferred.addFrom(before, scratch.lookAhead());
      use(inferred.columns());
    }
    checkIdentifies(before, message);
    encodeOld(before);
    writer().deleteCells(position, scratch.before());
  }

  private static JsonObject oldRow(Message message) {
    JsonObject row = message.before() != null ? message.before() : message.key();
    if (row == null) {
      throw JsonText.bad(
          "the delete has neither an old row nor a key, so nothing tells which row it removes. Give"
              + " the source's table a primary key, and keep the messages' keys");
    }
    return row;
  }

  private void adoptKey(Message message) {
    JsonObject key = message.key();
    if (key != null && !isSourceKey(key)) {
      sourceKey = IntStream.range(0, key.size()).mapToObj(key::name).toList();
      writtenKey = sourceKey.stream().map(JsonObject::quoted).toList();
      writer = null;
    }
  }

  /** Follows the message's key and schema. */
  private void adopt(Message message) {
    adoptKey(message);
    ConnectSchema given = message.schema();
    inferred = message.isFlat() ? ofFlatRows : ofEnvelopes;
    if (given == null && message.action() == Message.Action.TOMBSTONE && schema != null) {
      return;
    } else if (given == null) {
      use(inferred.columns());
    } else if (!given.equals(schema)) {
      use(
          DeclaredColumns.of(
              given,
              values,
              ingestion.knownColumns(name()),
              message.isFlat() ? Message.ROUTING : Set.of()));
    }
    schema = given;
  }

  private boolean isSourceKey(JsonObject key) {
    boolean same = key.size() == writtenKey.size();
    for (int i = 0; same && i < key.size(); i++) {
      same = key.isNamed(i, writtenKey.get(i)) || key.name(i).equals(sourceKey.get(i));
    }
    return same;
  }

  private void use(JsonColumns next) {
    if (next.equals(columns)) {
      return;
    }
    columns = next;
    writer = null;
    identifying = new boolean[next.fields().size()];
    Arrays.fill(identifying, namedKey.isEmpty());
    namedKey.stream()
        .mapToInt(next::find)
        .filter(column -> column >= 0)
        .forEach(column -> identifying[column] = true);
  }

  private CellWriter writer() {
    if (writer == null) {
      for (String column : namedKey.isEmpty() ? sourceKey : namedKey) {
        if (schema == null && columns.find(column) < 0) {
          throw JsonText.bad(
              "the row has no value for %s, which is part of the key. Mend the event or --key"
                  .formatted(ValueText.quote(column)));
        }
      }
      if (columns.fields().isEmpty()) {
        throw JsonText.bad(
            "the row has only nulls, so no column has a type yet. Name one in --schema");
      }
      writer =
          (CellWriter)
              ingestion.writer(
                  SourceTable.of(
                      name(),
                      columns.schema(),
                      sourceKey,
                      schema == null
                          ? SourceTable.Columns.OBSERVED
                          : SourceTable.Columns.DECLARED));
    }
    return writer;
  }

  /** Fills the buffer of the new row, and returns the columns that hold a placeholder. */
  private Set<Integer> encode(JsonObject row) {
    bind(row);
    Buffer cells = scratch.after();
    cells.clear();
    Set<Integer> unchanged = Set.of();
    for (int column = 0; column < identifying.length; column++) {
      int member = columns.member(column);
      if (member >= 0 && values.isStandIn(row.text(), row.start(member), row.end(member))) {
        unchanged = unchanged.isEmpty() ? new HashSet<>() : unchanged;
        unchanged.add(column);
        Cells.addNull(cells);
      } else if (!columns.tryAdd(column, row, cells)) {
        if (schema != null || !inferred.extend(column, row)) {
          throw columns.misfit(column, row);
        }
        use(inferred.columns());
        return encode(row);
      }
    }
    return unchanged;
  }

  private void bind(JsonObject row) {
    int stray = columns.bind(row);
    if (stray >= 0 && schema == null) {
      inferred.addFrom(row, scratch.lookAhead());
      use(inferred.columns());
      stray = columns.bind(row);
    }
    if (stray >= 0 && schema == null) {
      throw unavailable(row.name(stray), "no earlier event had a value for it");
    } else if (stray >= 0) {
      throw JsonText.bad(
          "the row has the column %s, and the event's schema does not. Mend the event"
              .formatted(ValueText.quote(row.name(stray))));
    }
  }

  /**
   * Only the key of an old row matters, and the rest may be stand-ins: what does not fit is NULL.
   */
  private void encodeOld(JsonObject row) {
    columns.bind(row);
    Buffer cells = scratch.before();
    cells.clear();
    for (int column = 0; column < identifying.length; column++) {
      if (!identifying[column] || !addOld(column, row, cells)) {
        Cells.addNull(cells);
      }
    }
  }

  private boolean addOld(int column, JsonObject row, Buffer cells) {
    int member = columns.member(column);
    if (member < 0 || values.isStandIn(row.text(), row.start(member), row.end(member))) {
      return false;
    }
    try {
      if (columns.tryAdd(column, row, cells)) {
        return true;
      } else if (namedKey.isEmpty()) {
        return false;
      }
      throw columns.misfit(column, row);
    } catch (SluiceException e) {
      if (namedKey.isEmpty() && !sourceKey.contains(columns.fields().get(column).name())) {
        return false;
      }
      throw e;
    }
  }

  /**
   * Unless the source sends whole old rows, only its own key's columns are true in them. Another
   * key would then be read from stand-ins, and the wrong row removed.
   */
  private void checkIdentifies(@Nullable JsonObject before, Message message) {
    if (sourceKey.isEmpty()
        || namedKey.isEmpty()
        || sourceKey.containsAll(namedKey)
        || new ColumnNames(sourceKey).find(firstOutsideSourceKey()) >= 0) {
      return;
    }
    for (int member = 0; before != null && member < before.size(); member++) {
      String name = before.name(member);
      if (!sourceKey.contains(name)
          && !(message.isFlat() && name.startsWith("__"))
          && !isStandIn(before, member)) {
        return;
      }
    }
    throw JsonText.bad(
        "--key names %s, which is not in the source's key, and the event does not have the whole old row. Use the source's key, or REPLICA IDENTITY FULL"
            .formatted(ValueText.quote(firstOutsideSourceKey())));
  }

  private String firstOutsideSourceKey() {
    ColumnNames source = new ColumnNames(sourceKey);
    return namedKey.stream()
        .filter(name -> source.find(name) < 0)
        .findFirst()
        .orElse(namedKey.get(0));
  }

  private boolean isStandIn(JsonObject row, int member) {
    String written =
        new String(row.text(), row.start(member), row.end(member) - row.start(member), UTF_8);
    return STAND_IN.matcher(written).matches()
        || (schema != null
            && schema.parts().stream()
                .anyMatch(
                    part ->
                        written.equals(part.defaultValue())
                            && part.field().equals(row.name(member))));
  }

  private static SluiceException unavailable(String column, String why) {
    return JsonText.bad(
        "the column %s holds the placeholder for an unchanged value, but %s. Have the source send whole rows, with REPLICA IDENTITY FULL"
            .formatted(ValueText.quote(column), why));
  }
}
