package dev.sluice.internal.formats.typed;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.row.Row;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Turns one file's rows into rows of the table. For one thread. */
final class TypedRowReader implements Decoder {
  private final TypedInput input;
  private final TableColumns columns;

  /** For each column of the table, its place in the file, or -1 if the file lacks it. */
  private final int[] sources;

  private final Conversion[] conversions;
  private final boolean[] required;

  /** The conversions, if the file has the table's columns in order and each has a shortcut. */
  private final Shortcut @Nullable [] shortcuts;

  /** Where each of the row's cells starts, and where the last ends. */
  private final int[] cells;

  private byte[] data = new byte[0];
  private int end;
  private long line;

  TypedRowReader(TypedInput input, TableColumns columns) {
    this.input = input;
    this.columns = columns;
    List<StoredField> fields = input.columns().fields();
    List<String> names = input.columns().names();
    this.sources = columns.match(names, input.name(), "file");
    this.conversions = new Conversion[sources.length];
    this.required = new boolean[sources.length];
    this.cells = new int[fields.size() + 1];
    Conversions fitting = new Conversions(input.name(), input.format().context().zone());
    for (int column = 0; column < sources.length; column++) {
      int target = column;
      required[column] = columns.isRequired(column);
      if (sources[column] < 0) {
        conversions[column] = (any, cell, out) -> columns.addDefault(target, out);
      } else {
        StoredField field = fields.get(sources[column]);
        Type type = columns.field(column).type();
        conversions[column] =
            input.columns().hasValues(field) || type.isPrimitiveType()
                ? fitting.of(field, type, field.name())
                : Conversions.NO_VALUE;
      }
    }
    this.shortcuts =
        Arrays.equals(sources, IntStream.range(0, fields.size()).toArray())
                && Stream.of(conversions).allMatch(Shortcut.class::isInstance)
            ? Arrays.copyOf(conversions, conversions.length, Shortcut[].class)
            : null;
  }

  @Override
  public void reset(Split block) {
    Buffer rows = ((TypedBlocks.Rows) block).cells();
    data = rows.array();
    end = rows.size();
    line = block.firstLine() - 1;
    cells[cells.length - 1] = 0;
  }

  @Override
  public boolean next() {
    int at = cells[cells.length - 1];
    if (at == end) {
      return false;
    }
    cells[0] = at;
    for (int next = 1; next < cells.length; next++) {
      at = Cells.end(data, at);
      cells[next] = at;
    }
    line++;
    return true;
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public int mostBytes() {
    return cells[cells.length - 1] - cells[0] + columns.growth();
  }

  @Override
  public @Nullable Fault parse(Row row) {
    if (isTableRow()) {
      row.set(data, cells);
      return null;
    }
    Buffer out = row.buffer();
    for (int column = 0; column < sources.length; column++) {
      row.begin(column);
      int cell = sources[column] < 0 ? -1 : cells[sources[column]];
      if (cell < 0 || !Cells.isNull(data, cell)) {
        try {
          conversions[column].add(data, cell, out);
        } catch (Conversion.Misfit e) {
          return new Fault(
              columns.field(column).name(),
              e.value(),
              requireNonNull(e.getMessage()),
              Fault.Doubt.NONE);
        }
      } else if (required[column]) {
        return columns.missing(column, null);
      } else {
        Cells.addNull(out);
      }
    }
    return null;
  }

  /** Whether the row is already as the table has it. */
  private boolean isTableRow() {
    if (shortcuts == null) {
      return false;
    }
    for (int column = 0; column < shortcuts.length; column++) {
      int cell = cells[column];
      if (Cells.isNull(data, cell)
          ? required[column]
          : !shortcuts[column].keeps(data, cell, cells[column + 1])) {
        return false;
      }
    }
    return true;
  }

  /** A file has no text, so this is each value in the file's own type, or else its bytes. */
  @Override
  public String text(int mostBytes) {
    StoredColumns file = input.columns();
    Conversions own = new Conversions(input.name(), null);
    StringJoiner text = new StringJoiner(", ");
    for (int source = 0; source < file.fields().size() && text.length() < mostBytes; source++) {
      StoredField field = file.fields().get(source);
      Type type = field.type(true);
      String shown = "NULL";
      try {
        Buffer cell = new Buffer(0);
        if (!Cells.isNull(data, cells[source])) {
          own.of(field, type, field.name()).add(data, cells[source], cell);
          shown = ValueText.of(requireNonNull(Records.read(type, cell.array(), 0)));
        }
      } catch (Conversion.Misfit e) {
        shown = e.value();
      }
      text.add(field.name() + "=" + shown);
    }
    return text.toString().substring(0, Math.min(text.length(), mostBytes));
  }
}
