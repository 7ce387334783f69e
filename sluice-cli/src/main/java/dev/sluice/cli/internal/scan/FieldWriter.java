package dev.sluice.cli.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.Utf8;
import dev.sluice.cli.internal.output.CsvPrinter;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.text.ValueJson;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Writes one column's cells as {@link CsvPrinter} or {@link ValueJson} would write their values.
 * The commonest take no object on the way. For one thread.
 */
final class FieldWriter {
  private static final long MICROS_IN_DAY = 86_400_000_000L;
  private static final int MICRO_DIGITS = 6;
  private static final long COMMAS = Bytes.repeat(',');
  private static final byte[] NULL = "null".getBytes(UTF_8);

  private final Type type;
  private final Type.TypeID kind;
  private final int scale;
  private final boolean json;
  private final byte[] before;

  /** The text that comes before each value ends the field before, or starts the line. */
  FieldWriter(Type type, boolean json, String before) {
    this.type = type;
    this.kind = type.typeId();
    this.scale = type instanceof Types.DecimalType decimal ? decimal.scale() : 0;
    this.json = json;
    this.before = before.getBytes(UTF_8);
  }

  void add(byte[] data, int cell, Buffer out) {
    out.add(before, 0, before.length);
    int start = out.size();
    if (Cells.isNull(data, cell)) {
      out.add(NULL, 0, json ? NULL.length : 0);
    } else if (!addCommon(data, cell, out)) {
      out.resize(start);
      Object value = requireNonNull(Records.read(type, data, cell));
      byte[] text =
          Failures.explaining(() -> json ? ValueJson.text(value) : CsvPrinter.field(value))
              .getBytes(UTF_8);
      out.add(text, 0, text.length);
    }
  }

  private boolean addCommon(byte[] data, int cell, Buffer out) {
    switch (kind) {
      case INTEGER, LONG -> Ascii.addLong(Cells.number(data, cell), out);
      case STRING -> {
        return addString(data, Cells.payload(data, cell), Cells.end(data, cell), out);
      }
      case DECIMAL -> {
        if (!Storage.of(type).isNumber()) {
          return false;
        }
        Ascii.addDecimal(Cells.number(data, cell), scale, out);
      }
      case DOUBLE -> {
        double value = Double.longBitsToDouble(Cells.number(data, cell));
        Ascii.add(NumberOutput.toString(value, true), out);
        return !json || Double.isFinite(value);
      }
      case DATE, TIMESTAMP -> {
        return addTime(Cells.number(data, cell), out);
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean addTime(long value, Buffer out) {
    long day = kind == Type.TypeID.DATE ? value : Math.floorDiv(value, MICROS_IN_DAY);
    if (!Ascii.isPlainDate(day)) {
      return false;
    }
    quoteIf(json, out);
    out.resize(Ascii.putDate(day, out.ensure(Ascii.ROOM), out.size()));
    if (type instanceof Types.TimestampType timestamp) {
      long micros = Math.floorMod(value, MICROS_IN_DAY);
      int shown = MICRO_DIGITS;
      for (long rest = micros; shown > 0 && rest % 10 == 0; rest /= 10) {
        shown--;
      }
      out.add('T');
      Ascii.addTime(micros, MICRO_DIGITS, shown, out);
      Ascii.add(timestamp.shouldAdjustToUTC() ? "Z" : "", out);
    }
    quoteIf(json, out);
    return true;
  }

  /** Takes valid UTF-8 that needs no escape. */
  private boolean addString(byte[] data, int from, int to, Buffer out) {
    long specials = 0;
    long commas = 0;
    long all = 0;
    for (int at = from; at < to; at += Long.BYTES) {
      long word = Bytes.readLong(data, at);
      long inside = to - at >= Long.BYTES ? -1 : ~(-1L << ((to - at) << 3));
      specials |= Ascii.specials(word) & inside;
      commas |= Bytes.matches(word, COMMAS) & inside;
      all |= word & inside;
    }
    if (specials != 0 || ((all & Bytes.HIGH_BITS) != 0 && !Utf8.isValid(data, from, to))) {
      return false;
    }
    boolean quoted = json || commas != 0 || from == to;
    quoteIf(quoted, out);
    out.add(data, from, to - from);
    quoteIf(quoted, out);
    return true;
  }

  private static void quoteIf(boolean quoted, Buffer out) {
    if (quoted) {
      out.add('"');
    }
  }
}
