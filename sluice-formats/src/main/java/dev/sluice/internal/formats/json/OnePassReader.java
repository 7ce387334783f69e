package dev.sluice.internal.formats.json;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.json.FieldComments;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Checks a row and writes its cells in one pass over its text, if its members come in the order of
 * the columns, as they nearly always do. For one thread.
 *
 * <p>It is only a short cut. A value that is in any way unusual goes to its {@link ColumnParser},
 * and a row that it gives up on is read the general way, which also says what is wrong. Methods
 * return where the value ends, or {@link #GAVE_UP}.
 */
final class OnePassReader {
  private static final int GAVE_UP = -1;

  private final TableColumns columns;
  private final Part[] parts;
  private final boolean[] mayBeLeftOut;

  OnePassReader(TableColumns columns, List<ColumnParser> parsers) {
    this.columns = columns;
    this.parts = new Part[columns.size()];
    this.mayBeLeftOut = new boolean[parts.length];
    for (int column = 0; column < parts.length; column++) {
      ColumnParser parser = parsers.get(column);
      parts[column] =
          new Part(
              columns.field(column),
              columns.isRequired(column),
              parser,
              parser.limits().depth() - 1);
      mayBeLeftOut[column] = columns.mayBeLeftOut(column);
    }
  }

  /** Takes valid UTF-8. Adds all of the row's cells, or returns false and adds none. */
  boolean tryRead(byte[] text, int from, int to, Row row) {
    int size = row.buffer().size();
    byte after = text[to];
    text[to] = 0;
    try {
      if (text[from] == '{' && readRow(text, from, row) == to) {
        return true;
      }
    } catch (SluiceException e) {
      // The general way meets it again.
    } finally {
      text[to] = after;
    }
    row.buffer().resize(size);
    return false;
  }

  private int readRow(byte[] text, int open, Row row) {
    Buffer cells = row.buffer();
    int at = JsonText.skipSpace(text, open + 1);
    for (int column = 0; column < parts.length && at != GAVE_UP; column++) {
      row.begin(column);
      if (parts[column].isNamedAt(text, at)) {
        at = parts[column].readMember(text, at, cells);
      } else if (mayBeLeftOut[column]) {
        columns.addDefault(column, cells);
      } else {
        return GAVE_UP;
      }
    }
    return at != GAVE_UP && text[at] == '}' ? at + 1 : GAVE_UP;
  }

  /** How the usual values of a type are written. */
  private enum Form {
    STRING,
    NUMBER,
    QUOTED,
    STRUCT,
    LIST,
    OTHER
  }

  /** A column, a field of a struct, or the elements of a list. */
  private static final class Part {
    private final ColumnParser description;
    private final boolean required;
    private final int depth;
    private final Form form;
    private final Part[] parts;

    /** Of the text of a number, or of that between quotes. */
    private final ValueParser plain;

    /** The name with its quotes, as words. The last is masked. */
    private final long[] name;

    private final long lastMask;
    private final int nameLength;
    private @Nullable ValueParser general;

    /** The depth is how many levels of brackets a value may open. */
    Part(NestedField field, boolean required, ColumnParser description, int depth) {
      Type type = description.type();
      this.description = description;
      this.required = required;
      this.depth = depth;
      this.form = formOf(description, depth);
      this.parts =
          form != Form.STRUCT && form != Form.LIST
              ? new Part[0]
              : type.asNestedType().fields().stream()
                  .map(part -> new Part(part, part.isRequired(), description.of(part), depth - 1))
                  .toArray(Part[]::new);
      this.plain =
          form == Form.NUMBER || form == Form.QUOTED
              ? ValueParsers.of(type, Spelling.ANY, description.zone())
              : (text, from, to, row) -> false;
      byte[] written = JsonObject.quoted(FieldComments.member(field));
      byte[] padded = Arrays.copyOf(written, written.length + Long.BYTES);
      this.nameLength = written.length;
      this.name =
          IntStream.iterate(0, at -> at < nameLength, at -> at + Long.BYTES)
              .mapToLong(at -> Bytes.readLong(padded, at))
              .toArray();
      this.lastMask = -1L >>> (-nameLength << 3);
    }

    private static Form formOf(ColumnParser description, int depth) {
      return switch (description.type().typeId()) {
        case STRING -> description.mixed() ? Form.OTHER : Form.STRING;
        case INTEGER, LONG, DECIMAL, FLOAT, DOUBLE -> Form.NUMBER;
        case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO, UUID -> Form.QUOTED;
        case STRUCT -> depth > 0 ? Form.STRUCT : Form.OTHER;
        case LIST -> depth > 0 ? Form.LIST : Form.OTHER;
        default -> Form.OTHER;
      };
    }

    /** A word is read only if those before it match, so never beyond the padding. */
    boolean isNamedAt(byte[] text, int at) {
      int last = name.length - 1;
      for (int word = 0; word < last; word++) {
        if (Bytes.readLong(text, at + word * Long.BYTES) != name[word]) {
          return false;
        }
      }
      return (Bytes.readLong(text, at + last * Long.BYTES) & lastMask) == name[last];
    }

    /** From the name to the next name, or to the closing brace. */
    int readMember(byte[] text, int at, Buffer cells) {
      int end = read(text, JsonText.skipColon(text, at + nameLength), cells);
      if (end == GAVE_UP) {
        return GAVE_UP;
      }
      return text[end] == ',' && text[end + 1] == '"'
          ? end + 1
          : JsonText.skipComma(text, end, '}');
    }

    private int read(byte[] text, int at, Buffer cells) {
      byte first = text[at];
      if (first == '"') {
        int end = JsonText.special(text, at + 1);
        if (text[end] == '"' && form == Form.STRING) {
          Cells.addBytes(cells, text, at + 1, end - at - 1);
          return end + 1;
        } else if (text[end] == '"'
            && form == Form.QUOTED
            && end > at + 1
            && plain.parse(text, at + 1, end, cells)) {
          return end + 1;
        }
      } else if (form == Form.NUMBER && first <= '9') {
        int end = JsonText.skipNumber(text, at);
        return plain.parse(text, at, end, cells) ? end : GAVE_UP;
      }
      return readOther(text, at, cells);
    }

    private int readOther(byte[] text, int at, Buffer cells) {
      if (form == Form.STRUCT ? text[at] == '{' : form == Form.LIST && text[at] == '[') {
        int cell = Cells.open(cells);
        int first = JsonText.skipSpace(text, at + 1);
        int end =
            form == Form.STRUCT ? readFields(text, first, cells) : readElements(text, first, cells);
        if (end != GAVE_UP && cells.size() <= description.limits().cellBytes()) {
          Cells.close(cells, cell);
          return end;
        }
        cells.resize(cell);
      }
      int end = JsonText.skipValue(text, at, depth);
      if (text[at] == 'n') {
        Cells.addNull(cells);
        return required ? GAVE_UP : end;
      } else if (general == null) {
        general = description.parser();
      }
      return general.parse(text, at, end, cells) ? end : GAVE_UP;
    }

    private int readFields(byte[] text, int first, Buffer cells) {
      int at = first;
      for (int field = 0; field < parts.length && at != GAVE_UP; field++) {
        if (parts[field].isNamedAt(text, at)) {
          at = parts[field].readMember(text, at, cells);
        } else if (parts[field].required) {
          return GAVE_UP;
        } else {
          Cells.addNull(cells);
        }
      }
      return at != GAVE_UP && text[at] == '}' ? at + 1 : GAVE_UP;
    }

    private int readElements(byte[] text, int first, Buffer cells) {
      int at = first;
      while (text[at] != ']') {
        int end = parts[0].read(text, at, cells);
        if (end == GAVE_UP) {
          return GAVE_UP;
        }
        at = JsonText.skipComma(text, end, ']');
      }
      return at + 1;
    }
  }
}
