package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonParsers;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.text.ValueParser;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiPredicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The types in Canal's {@code mysqlType}, whose values are all written as strings. */
final class CanalTypes {
  /** The base of a {@link ConnectSchema} whose name is MySQL's type. */
  static final String BASE = "mysql";

  private CanalTypes() {}

  static ConnectSchema schema(JsonObject row, JsonObject types) {
    List<ConnectSchema> columns = new ArrayList<>();
    for (int member = 0; member < row.size(); member++) {
      String type = types.string(Translation.find(types, row.writtenName(member), member));
      columns.add(
          new ConnectSchema(
              row.name(member), BASE, type == null ? "" : type, true, Map.of(), null, List.of()));
    }
    return new ConnectSchema("", "struct", "", false, Map.of(), null, List.copyOf(columns));
  }

  /**
   * By default TiCDC leaves out a type's digits and labels, and then MySQL's defaults are wrong.
   */
  static SqlType read(String written) {
    SqlType type = SqlType.read(Tokens.of(written));
    return written.contains("(") ? type : new SqlType(type.name(), List.of(), type.unsigned());
  }

  /**
   * The type that a load of the table's dump would give, as far as the event shows it.
   *
   * @param known the column's type in the lake or in the options, if it has one
   */
  static Type lakeType(SqlType source, @Nullable Type known, @Nullable ZoneId zone) {
    boolean isBare = source.arguments().isEmpty();
    boolean wantsText = known instanceof Types.StringType;
    return switch (source.family()) {
      case DECIMAL -> {
        if (!isBare && !wantsText) {
          yield isValidDecimal(source) ? source.lakeType() : Types.StringType.get();
        }
        yield known instanceof Types.DecimalType ? known : Types.StringType.get();
      }
      case BIT -> {
        if (isBare) {
          yield known instanceof Types.BooleanType ? known : Types.DecimalType.of(20, 0);
        }
        yield source.lakeType();
      }
      case ENUM, SET -> isBare ? Types.LongType.get() : Types.StringType.get();
      case DATE, TIME, DATETIME -> wantsText ? Types.StringType.get() : source.lakeType();
      case TIMESTAMP -> {
        if (wantsText) {
          yield Types.StringType.get();
        }
        yield zone == null ? Types.TimestampType.withoutZone() : source.lakeType();
      }
      case UNKNOWN -> Types.StringType.get();
      default -> source.name().equals("vector") ? Types.StringType.get() : source.lakeType();
    };
  }

  private static boolean isValidDecimal(SqlType type) {
    return type.number(0) > 0 && type.number(1) <= type.number(0);
  }

  static ValueParser parser(SqlType source, Type type, @Nullable ZoneId zone) {
    if (type instanceof Types.BinaryType) {
      return strings(CanalTypes::addBytes);
    } else if (type instanceof Types.StringType && !source.arguments().isEmpty()) {
      if (source.hasLabels()) {
        return strings((number, row) -> addLabels(source, number, row));
      }
    } else if (source.family() == SqlType.Family.YEAR || type instanceof Types.BooleanType) {
      return strings((digits, row) -> addSmallNumber(digits, type, row));
    }
    return JsonParsers.primitive(type, zone);
  }

  private static ValueParser strings(BiPredicate<String, Buffer> parser) {
    return (text, from, to, row) ->
        text[from] == '"' && parser.test(JsonText.string(text, from, to), row);
  }

  /** Each byte is written as the character with its number. */
  private static boolean addBytes(String characters, Buffer row) {
    if (characters.chars().anyMatch(character -> character > 0xFF)) {
      return false;
    }
    Cells.addBytes(row, characters.getBytes(ISO_8859_1));
    return true;
  }

  /** A bit, or a year, whose zero is written with four digits. */
  private static boolean addSmallNumber(String digits, Type type, Buffer row) {
    long number = unsigned(digits).orElse(-1);
    if (number < 0 || number > (type instanceof Types.BooleanType ? 1 : 9999)) {
      return false;
    }
    Cells.addNumber(row, number);
    return true;
  }

  /** They come as a number. Zero is MySQL's empty string for a wrong label. */
  private static boolean addLabels(SqlType source, String digits, Buffer row) {
    OptionalLong number = unsigned(digits);
    String labels =
        number.isEmpty() ? null : number.getAsLong() == 0 ? "" : source.labels(number.getAsLong());
    if (labels != null) {
      Cells.addBytes(row, labels.getBytes(UTF_8));
    }
    return labels != null;
  }

  /** Canal writes a set's 64th bit as a sign. */
  private static OptionalLong unsigned(String digits) {
    try {
      return OptionalLong.of(
          digits.startsWith("-") ? Long.parseLong(digits) : Long.parseUnsignedLong(digits));
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }
}
