package dev.sluice.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParsers;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The parser of each type. What one takes must print as text that it takes as the same value. */
public final class ValuesTarget {
  private static final List<Type> TYPES =
      Stream.of(
              "boolean",
              "int",
              "long",
              "float",
              "double",
              "decimal(5,2)",
              "decimal(18,0)",
              "decimal(38,10)",
              "date",
              "time",
              "timestamp",
              "timestamptz",
              "timestamp_ns",
              "timestamptz_ns",
              "uuid",
              "fixed[2]",
              "binary")
          .<Type>map(Types::fromPrimitiveString)
          .toList();
  private static final ZoneId ZONE = ZoneId.of("Europe/Berlin");

  private ValuesTarget() {}

  public static void fuzzerTestOneInput(byte[] text) {
    for (Type type : text.length == 0 ? List.<Type>of() : TYPES) {
      for (Spelling spelling : Spelling.values()) {
        Buffer cell = parse(type, spelling, text);
        if (cell != null) {
          check(type, cell, new String(text, UTF_8));
        }
      }
    }
  }

  private static void check(Type type, Buffer cell, String written) {
    String printed = ValueText.ofCell(type, cell.array(), 0);
    if (type instanceof Types.IntegerType
        || type instanceof Types.LongType
        || type instanceof Types.DecimalType) {
      if (new BigDecimal(written.trim()).compareTo(new BigDecimal(printed)) != 0) {
        throw new AssertionError(written + " became the " + type + " " + printed);
      }
    }
    // An offset can take an instant out of the years that have four digits.
    if (printed.isEmpty() || printed.matches("(\\+\\d{5}|0000)-.*")) {
      return;
    }
    Buffer again = parse(type, Spelling.ANY, printed.getBytes(UTF_8));
    if (again == null || !again.holds(cell.array(), 0, cell.size())) {
      throw new AssertionError(
          written + " became the " + type + " " + printed + ", which does not come back");
    }
  }

  private static @Nullable Buffer parse(Type type, Spelling spelling, byte[] text) {
    Buffer padded = new Buffer(text.length);
    padded.add(text, 0, text.length);
    Buffer cell = new Buffer(0);
    boolean fits =
        ValueParsers.of(type, spelling, ZONE).parse(padded.array(), 0, text.length, cell);
    if (fits != (cell.size() > 0)) {
      throw new AssertionError(
          "The parser of " + type + " must add a cell exactly when it takes a value");
    }
    return fits ? cell : null;
  }
}
