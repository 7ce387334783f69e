package dev.sluice.internal.formats;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.row.Row;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The columns in which other tools say what happened to a row, such as the {@code Op} of AWS DMS.
 * Taken for data, such a column would turn each delete into a row.
 */
public final class ChangeColumns {
  /** AWS DMS writes no header by default. */
  private static final String UNNAMED = "column_1";

  private static final Set<String> NAMES =
      Set.of(
          "op",
          "_op",
          "__op",
          "op_type",
          "operation",
          "cdc_op",
          "_cdc_op",
          "__$operation",
          "__deleted",
          "_change_type",
          "metadata$action",
          "rowkind",
          UNNAMED);

  /** What a tag says. */
  public enum Action {
    INSERT,
    UPDATE,
    UPDATE_BEFORE,
    UPDATE_AFTER,
    DELETE
  }

  private final TableColumns columns;
  private final int[] suspects;

  /** Watches those of the given columns that are named as such a column is. */
  public ChangeColumns(TableColumns columns, IntPredicate watched) {
    this.columns = columns;
    this.suspects =
        IntStream.range(0, columns.size())
            .filter(column -> NAMES.contains(ColumnNames.fold(columns.field(column).name())))
            .filter(watched)
            .toArray();
  }

  /** What a value in the column says, or null if it is no tag. */
  public static @Nullable Action action(String column, String value) {
    String name = ColumnNames.fold(column);
    if (name.contains("deleted")) {
      return switch (ColumnNames.fold(value)) {
        case "true", "1" -> Action.DELETE;
        case "false", "0" -> Action.INSERT;
        default -> null;
      };
    } else if (name.equals("__$operation")) {
      return switch (value) {
        case "1" -> Action.DELETE;
        case "2" -> Action.INSERT;
        case "3" -> Action.UPDATE_BEFORE;
        case "4" -> Action.UPDATE_AFTER;
        default -> null;
      };
    }
    return switch (ColumnNames.fold(value)) {
      case "i", "+i", "c", "r", "insert" -> Action.INSERT;
      case "u", "update" -> Action.UPDATE;
      case "-u", "update_before", "update_preimage" -> Action.UPDATE_BEFORE;
      case "+u", "update_after", "update_postimage" -> Action.UPDATE_AFTER;
      case "d", "-d", "delete" -> Action.DELETE;
      default -> null;
    };
  }

  /** Refuses a row with any tag. The message is a clause. */
  public void checkNoTag(Row row) {
    for (int column : suspects) {
      Action action = actionIn(row, column);
      if (action == Action.DELETE
          || (action != null && !columns.field(column).name().equals(UNNAMED))) {
        throw new SluiceException(ErrorCode.BAD_INPUT, problem(row, column, "say "));
      }
    }
  }

  /** A decoder that refuses a row whose tag says that it was deleted. */
  public Decoder refusingDeletes(Decoder rows, OpenInput input) {
    return suspects.length == 0 ? rows : rows.then(row -> refuseDelete(row, input, rows.line()));
  }

  private @Nullable Fault refuseDelete(Row row, OpenInput input, long line) {
    for (int column : suspects) {
      if (actionIn(row, column) == Action.DELETE) {
        String problem =
            problem(row, column, "give the rows as CSV or JSON Lines to sluice ingest with ");
        throw new SluiceException(ErrorCode.BAD_INPUT, input.place(line) + ": " + problem + ".");
      }
    }
    return null;
  }

  private @Nullable Action actionIn(Row row, int column) {
    return Cells.isNull(row.data(), row.cell(column))
        ? null
        : action(columns.field(column).name(), value(row, column));
  }

  private String value(Row row, int column) {
    return ValueText.ofCell(columns.field(column).type(), row.data(), row.cell(column));
  }

  private String problem(Row row, int column, String command) {
    NestedField field = columns.field(column);
    return "the column %s holds %s, which looks like a change tag, and deletes would be stored as rows. To apply the tags, %s--change-column %s. To store them as data, name the column in --schema"
        .formatted(
            ValueText.quote(field.name()),
            ValueText.quote(value(row, column)),
            command,
            ValueText.printable(field.name()));
  }
}
