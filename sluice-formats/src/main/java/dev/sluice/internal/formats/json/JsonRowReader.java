package dev.sluice.internal.formats.json;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.CursorDecoder;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.json.JsonColumns;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.row.Row;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns one file's objects into rows of the table. For one thread. */
final class JsonRowReader extends CursorDecoder<JsonCursor> {
  private static final int FIRST_CREDIT = 8;

  private final TableColumns columns;
  private final RowLimit limit;
  private final JsonObject object;
  private final JsonColumns members;
  private final List<ColumnParser> parsers;
  private final boolean[] required;
  private final OnePassReader onePass;

  /** The short cut is left for the rest of a split once it has failed more often than not. */
  private int credit;

  JsonRowReader(JsonFormat format, JsonCursor.Origin input, TableColumns columns) {
    super(new JsonCursor(input, format.limits()));
    this.columns = columns;
    this.limit = format.context().memory().rowLimit();
    this.object = rows.object;
    this.parsers =
        IntStream.range(0, columns.size())
            .mapToObj(column -> format.parser(columns, column))
            .toList();
    this.members =
        new JsonColumns(
            IntStream.range(0, columns.size()).mapToObj(columns::field).toList(),
            parsers.stream().map(ColumnParser::parser).toList(),
            Set.of());
    this.onePass = new OnePassReader(columns, parsers);
    this.required = new boolean[columns.size()];
    for (int column = 0; column < required.length; column++) {
      required[column] = columns.isRequired(column);
    }
  }

  @Override
  public void reset(Split block) {
    super.reset(block);
    credit = FIRST_CREDIT;
  }

  @Override
  public int mostBytes() {
    if (rows.length() > limit.bytes()) {
      throw limit.exceeded(rows.place());
    }
    return rows.length() + columns.growth();
  }

  @Override
  public @Nullable Fault parse(Row row) {
    if (credit > 0) {
      if (rows.tryRead(onePass, row)) {
        credit++;
        return null;
      }
      credit--;
    }
    Fault unreadable = rows.read();
    try {
      return unreadable != null ? unreadable : addCells(row);
    } catch (SluiceException e) {
      return rows.fault(e);
    }
  }

  private @Nullable Fault addCells(Row row) {
    int stray = members.bind(object);
    if (stray >= 0) {
      return new Fault(
          object.name(stray),
          JsonMisfit.shown(object.text(), object.start(stray), object.end(stray)),
          "has no column in the table, whose columns are: %s. Add the column with --schema-changes evolve"
              .formatted(columns.names()),
          Fault.Doubt.COLUMNS);
    }
    Buffer out = row.buffer();
    for (int column = 0; column < required.length; column++) {
      row.begin(column);
      int member = members.member(column);
      if (member < 0 && columns.mayBeLeftOut(column)) {
        columns.addDefault(column, out);
      } else if (required[column] && object.isNull(member)) {
        return columns.missing(column, null);
      } else if (!members.tryAdd(column, object, out)) {
        JsonMisfit misfit =
            parsers.get(column).explain(object.text(), object.start(member), object.end(member));
        return columns.doubted(column, misfit.value(), misfit.reason());
      }
    }
    return null;
  }
}
