package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.SqlType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The files of one table in a dump. */
public final class SqlFormat implements Format {
  private final ReadContext context;
  private final DumpTable table;
  private final List<DumpInput> inputs = new ArrayList<>();

  public SqlFormat(ReadContext context, DumpTable table) {
    this.context = context;
    this.table = table;
  }

  @Override
  public DumpInput open(int number, Input input) throws IOException {
    DumpTable.Piece piece = table.pieceOf(input);
    inputs.add(
        piece.form() == DumpTable.Form.DELIMITED
            ? new DelimitedInput(number, input, table, context)
            : new ScriptInput(
                number,
                input,
                piece.part(),
                ScriptInput.isRecoded(input, context),
                table,
                context));
    return inputs.get(inputs.size() - 1);
  }

  @Override
  public Guesses guess(Effort effort) throws IOException {
    SqlTable definition = table.definition();
    if (definition == null) {
      context.note(
          "There is no CREATE TABLE for %s, so its types are inferred and its keys are not known."
              .formatted(table.name()));
    }
    if (definition == null || table.definedIn().dialect() == SqlDialect.SQLITE) {
      return new LiteralGuess(context, definition).of(inputs);
    }
    boolean zoned = true;
    if (context.zone() == null && definition.stored().stream().anyMatch(SqlFormat::isInstant)) {
      for (DumpInput input : inputs) {
        zoned = zoned && input.statesZone();
      }
    }
    if (!zoned) {
      context.note(
          "The dump does not say which zone the TIMESTAMP values of %s are in, so they are kept as written, with none. --time-zone would make them instants."
              .formatted(table.name()));
    }
    List<FoundColumn> columns = new ArrayList<>();
    for (SqlColumn column : definition.stored()) {
      Type type =
          isInstant(column) && !zoned ? Types.TimestampType.withoutZone() : column.lakeType();
      boolean mayBeZero =
          context.settings().formats().dumps().zeroDatesAsNull() && column.type().isDated();
      columns.add(
          new FoundColumn(
              column.name(),
              type,
              FoundColumn.Basis.STATED,
              definition.isRequired(column) && !mayBeZero));
    }
    return new Guesses(columns, true);
  }

  private static boolean isInstant(SqlColumn column) {
    return column.type().family() == SqlType.Family.TIMESTAMP;
  }
}
