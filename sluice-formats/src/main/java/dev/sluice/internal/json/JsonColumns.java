package dev.sluice.internal.json;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Turns objects into the cells of a fixed list of columns. For one thread. */
public final class JsonColumns {

  /** Beside a position, and -1 for no column. */
  private static final int IGNORED = -2;

  private final List<NestedField> fields;
  private final ValueParser[] parsers;
  private final MemberNames names;
  private final Set<String> ignored;
  private final int[] members;

  // Objects nearly always repeat the order of their members, so names are compared, not looked up.
  private byte[][] lastNames = new byte[0][];
  private int[] lastColumns = new int[0];

  /**
   * Takes a parser of JSON values for each column.
   *
   * @param ignored the folded names of members that are no part of a row
   */
  public JsonColumns(List<NestedField> fields, List<ValueParser> parsers, Set<String> ignored) {
    this.fields = List.copyOf(fields);
    this.parsers = parsers.toArray(ValueParser[]::new);
    this.names = new MemberNames(fields);
    this.ignored = ignored;
    this.members = new int[fields.size()];
  }

  public List<NestedField> fields() {
    return fields;
  }

  /** The columns, with field ids that mean nothing. */
  public Schema schema() {
    return schemaOf(fields);
  }

  /** Gives columns, and their parts, ids of their own. */
  public static Schema schemaOf(List<NestedField> fields) {
    return new Schema(
        TypeUtil.assignFreshIds(Types.StructType.of(fields), new AtomicInteger()::incrementAndGet)
            .asStructType()
            .fields());
  }

  /** As {@link ColumnNames#findUnusable}, for the names of members. */
  public static Optional<String> findUnusable(List<String> names) {
    return names.contains("")
        ? Optional.of("a column with no name. Name it")
        : ColumnNames.findUnusable(names);
  }

  MemberNames names() {
    return names;
  }

  /** The position of a member's column, or -1. */
  public int find(String name) {
    return names.find(name);
  }

  /** Finds each column's member. Returns one that has a value but no column, or -1. */
  public int bind(JsonObject object) {
    Arrays.fill(members, -1);
    if (lastNames.length < object.size()) {
      lastNames = Arrays.copyOf(lastNames, object.size());
      lastColumns = Arrays.copyOf(lastColumns, object.size());
    }
    int stray = -1;

    for (int member = 0; member < object.size(); member++) {
      if (lastNames[member] == null || !object.isNamed(member, lastNames[member])) {
        String name = object.name(member);
        lastNames[member] = object.writtenName(member);
        lastColumns[member] = ignored.contains(ColumnNames.fold(name)) ? IGNORED : names.find(name);
      }
      int column = lastColumns[member];
      if (column >= 0 && members[column] >= 0) {
        int loser = share(column, object, member);
        stray = object.isNull(loser) ? stray : loser;
      } else if (column >= 0) {
        members[column] = member;
      } else if (column != IGNORED && !object.isNull(member)) {
        stray = member;
      }
    }
    return stray;
  }

  /** Gives a column to the one of two members that is spelled as it is, and returns the other. */
  private int share(int column, JsonObject object, int second) {
    int first = members[column];
    String name = object.name(second);
    if (name.equals(object.name(first))) {
      throw JsonText.bad("the name %s occurs twice. Rename one".formatted(ValueText.quote(name)));
    }
    members[column] = names.hasExactly(name) ? second : first;
    return first + second - members[column];
  }

  /** The column's member in the object that was bound, or -1. */
  public int member(int column) {
    return members[column];
  }

  /** Adds a column's cell from the object that was bound, or returns false and adds nothing. */
  public boolean tryAdd(int column, JsonObject object, Buffer row) {
    int member = members[column];
    if (object.isNull(member)) {
      Cells.addNull(row);
      return true;
    }
    return parsers[column].parse(object.text(), object.start(member), object.end(member), row);
  }

  /** Says why {@link #tryAdd} failed. */
  public SluiceException misfit(int column, JsonObject object) {
    Type type = fields.get(column).type();
    return JsonText.bad(
        "in the column %s, %s does not fit %s. Mend the value, or ingest under a new --source-id into a new table whose --schema gives the column a type that holds it"
            .formatted(
                ValueText.quote(fields.get(column).name()),
                object.show(members[column]),
                type.isPrimitiveType()
                    ? type + ", which takes " + ValueParsers.takes(type)
                    : type.toString().replaceAll("\\d+: |optional ", "")));
  }
}
