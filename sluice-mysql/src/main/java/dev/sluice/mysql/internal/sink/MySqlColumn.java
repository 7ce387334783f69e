package dev.sluice.mysql.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.Canonical;
import dev.sluice.internal.mysql.ColumnLimits;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.mysql.internal.SqlText;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Writes one field's values as SQL for its column, exactly or not at all. For one thread. */
final class MySqlColumn {
  final NestedField field;
  final int position;
  final SqlColumn column;
  private final boolean inKey;
  private final Type cells;
  private final boolean converts;
  private final ValueText.Parser parser;
  private final ColumnLimits.@Nullable Limit limit;
  private final @Nullable Canonical spelling;
  private final Buffer converted = new Buffer(0);

  /** The message completes "the value ...". */
  static final class Unfit extends Exception {
    private static final long serialVersionUID = 1L;

    Unfit(String problem) {
      super(problem, null, false, false);
    }
  }

  MySqlColumn(NestedField field, int position, SqlColumn column, boolean inKey) {
    this.field = field;
    this.position = position;
    this.column = column;
    this.inKey = inKey;
    this.cells = SqlText.cellType(column);
    this.converts = !field.type().equals(cells) && !(cells instanceof Types.BinaryType);
    this.parser = ValueText.parser(cells);
    this.limit = ColumnLimits.of(column, cells, true);
    this.spelling = Canonical.of(column, cells, true);
  }

  String quoted() {
    return SqlText.name(column.name());
  }

  void addSql(RowView row, Buffer out) throws Unfit {
    byte[] data = row.data(position);
    int cell = row.cell(position);
    if (Cells.isNull(data, cell)) {
      if (inKey || !column.nullable()) {
        throw new Unfit(inKey ? "cannot be in a key of MySQL" : "is not allowed in the column");
      }
      Ascii.add("NULL", out);
      return;
    } else if (converts) {
      convert(requireNonNull(Records.read(field.type(), data, cell)));
      data = converted.array();
      cell = 0;
    }
    String problem = limit == null ? null : limit.check(data, cell);
    if (problem == null) {
      problem = change(data, cell);
    }
    if (problem != null) {
      throw new Unfit(problem.replaceFirst("\\. Mend the value.*", ""));
    }
    SqlText.addValue(column, cells, data, cell, out);
  }

  /** How the server would alter or confuse a value that it takes. */
  private @Nullable String change(byte[] data, int cell) {
    int end = Cells.end(data, cell);
    int length = end - Cells.payload(data, cell);
    if (column.type().name().equals("binary") && length != column.type().number(0)) {
      return "would be padded to fit " + column.type();
    } else if (inKey
        && column.isText()
        && column.collation().pads()
        && length > 0
        && data[end - 1] == ' ') {
      return "ends with a space, which the key's collation ignores";
    } else if (spelling == null) {
      return null;
    }
    String written = ColumnLimits.text(data, cell);
    String usual = spelling.of(written);
    return usual == null
        ? spelling.misfit()
        : field.type() instanceof Types.StringType && !usual.equals(written)
            ? "would come back as " + ValueText.quote(usual)
            : null;
  }

  private void convert(Object value) throws Unfit {
    String written;
    if (!field.type().isPrimitiveType()) {
      written = ValueText.json(value);
    } else if (value instanceof Boolean truth) {
      written = truth ? "1" : "0";
    } else if (value instanceof Float number) {
      written = ValueText.of(number.doubleValue());
    } else {
      written =
          ValueText.of(
              value instanceof OffsetDateTime instant
                  ? instant.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime()
                  : value);
    }
    converted.clear();
    if (!parser.add(written, converted)) {
      throw new Unfit("does not fit " + column.type());
    }
  }
}
