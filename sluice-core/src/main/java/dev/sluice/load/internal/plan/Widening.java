package dev.sluice.load.internal.plan;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.open.OpenInputs;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParsers;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Finds the columns that values are too wide for. Iceberg lets an int become a long, a float a
 * double, and a decimal get more digits before its point, and nothing else.
 */
public final class Widening {
  /** The most digits of a decimal that is held in a long. */
  private static final int SHORT_DIGITS = 18;

  private Widening() {}

  /**
   * Reads the input as if each column were as wide as it can get, and returns the types of those in
   * which a value needed that. Columns that the user declares stay as they are.
   */
  static Map<String, Type.PrimitiveType> needed(OpenInputs inputs, TablePlan plan, ColumnUses uses)
      throws IOException {
    List<NestedField> held = plan.schema().columns();
    List<NestedField> widest =
        held.stream()
            .map(
                column ->
                    uses.isDeclared(column.name())
                        ? column
                        : NestedField.from(column).ofType(widest(column.type())).build())
            .toList();
    int[] open =
        IntStream.range(0, held.size())
            .filter(column -> !held.get(column).type().equals(widest.get(column).type()))
            .toArray();
    if (open.length == 0) {
      return Map.of();
    }
    TablePlan wide =
        new TablePlan(
            new Schema(widest),
            plan.spec(),
            plan.keys(),
            plan.inferredColumns(),
            plan.formatVersion());
    inputs.study(wide, Format.Effort.SAMPLE);
    ReadContext context = inputs.context();
    TableColumns columns = new TableColumns(wide, Set.of(), context.rules().of(wide, false));
    List<Observer> observers =
        new InputReader<>(inputs.all(), context.memory(), context.progress())
            .gather("evolve", () -> new Observer(columns, open, held));
    Map<String, Type.PrimitiveType> needed = new LinkedHashMap<>();
    for (int column : open) {
      Type type = held.get(column).type();
      for (Observer observer : observers) {
        type = CommonTypes.of(type, observer.types[column]).orElseThrow();
      }
      if (!type.equals(held.get(column).type())) {
        needed.put(held.get(column).name(), type.asPrimitiveType());
      }
    }
    return needed;
  }

  private static Type widest(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> Types.LongType.get();
      case FLOAT -> Types.DoubleType.get();
      case DECIMAL -> Types.DecimalType.of(MOST_DIGITS, ((Types.DecimalType) type).scale());
      default -> type;
    };
  }

  /** The type, or a wider one if it cannot hold a value of the widest. */
  private static Type holding(Type type, Object value) {
    if (value instanceof BigDecimal number && type instanceof Types.DecimalType decimal) {
      return number.precision() <= decimal.precision()
          ? type
          : Types.DecimalType.of(
              number.precision() <= SHORT_DIGITS ? SHORT_DIGITS : MOST_DIGITS, decimal.scale());
    }
    boolean fits = value instanceof Double number ? fitsFloat(number) : fitsInt((Long) value);
    return fits ? type : widest(type);
  }

  private static boolean fitsInt(long value) {
    return (int) value == value;
  }

  /** As text, 0.1 fits a float, because the float gives those digits back. */
  private static boolean fitsFloat(double value) {
    return Double.compare((float) value, value) == 0
        || Double.parseDouble(ValueText.of((float) value)) == value;
  }

  private static final class Observer implements InputReader.Handler<OpenInput> {
    private final TableColumns columns;
    private final int[] open;
    private final Type[] types;
    private final Row row;

    Observer(TableColumns columns, int[] open, List<NestedField> held) {
      this.columns = columns;
      this.open = open;
      this.types = held.stream().map(NestedField::type).toArray(Type[]::new);
      this.row = new Row(new Buffer(0), types.length);
    }

    @Override
    public void handle(OpenInput input, Split split) {
      Decoder rows = columns.decoderOf(input);
      rows.reset(split);
      while (rows.next()) {

        // A bad row is not stored, so it widens nothing.
        if (rows.parseAlone(row) == null) {
          see();
        }
      }
    }

    private void see() {
      for (int column : open) {
        Object value = Values.read(columns.field(column).type(), row.data(), row.cell(column));
        if (value != null) {
          types[column] = holding(types[column], value);
        }
      }
    }
  }

  /** If the refusal is that of a number in a column of the table, adds how to get a wider one. */
  public static SluiceException advise(SluiceException refusal, Schema table) {
    if (!(refusal.getCause() instanceof BadValue bad)) {
      return refusal;
    }
    NestedField column = table.asStruct().field(bad.column());
    String text = bad.value().replace(',', '.');
    if (column == null
        || !isNumeric(column.type())
        || !text.matches("-?\\d+(\\.\\d+)?([eE][-+]?\\d{1,3})?")
        || fits(text, column.type())) {
      return refusal;
    }
    int scale = Math.max(new BigDecimal(text).stripTrailingZeros().scale(), scale(column.type()));
    Type other =
        Stream.of(
                Types.DecimalType.of(MOST_DIGITS, Math.min(scale, MOST_DIGITS)),
                Types.DoubleType.get())
            .filter(type -> fits(text, type))
            .map(Type.class::cast)
            .findFirst()
            .orElse(Types.StringType.get());
    String advice =
        fits(text, widest(column.type()))
            ? "--schema-changes evolve would widen the column."
            : "Iceberg cannot widen %s to hold it. For a wider column, load all the files into a new table with --schema '%s %s'."
                .formatted(column.type(), ValueText.quote(column.name()), other);
    return new SluiceException(refusal.code(), refusal.rawMessage() + " " + advice, refusal);
  }

  private static boolean isNumeric(Type type) {
    return type instanceof Types.LongType
        || type instanceof Types.DecimalType
        || !widest(type).equals(type);
  }

  private static int scale(Type type) {
    return type instanceof Types.DecimalType decimal ? decimal.scale() : 0;
  }

  private static boolean fits(String text, Type type) {
    return ValueParsers.of(type, Spelling.ANY, null).parse(text, new Buffer(0));
  }
}
