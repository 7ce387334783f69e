package dev.sluice.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Rows as JSON objects. Numbers keep every digit; NaN and the infinities are strings. */
final class JsonPrinter implements RowPrinter {
  private static final JsonFactory FACTORY =
      new JsonFactoryBuilder().rootValueSeparator("").build();

  private final JsonGenerator out;
  private final List<String> columns;
  private final boolean inArray;

  private JsonPrinter(Writer out, List<String> columns, boolean inArray) throws IOException {
    this.out = FACTORY.createGenerator(out);
    this.columns = columns;
    this.inArray = inArray;
  }

  static JsonPrinter lines(Writer out, List<String> columns) throws IOException {
    return new JsonPrinter(out, columns, false);
  }

  /** One object, with the rows as an array under the key. */
  static JsonPrinter array(Writer out, List<String> columns, String key) throws IOException {
    JsonPrinter printer = new JsonPrinter(out, columns, true);
    printer.out.writeStartObject();
    printer.out.writeArrayFieldStart(key);
    return printer;
  }

  static String text(Object value) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = FACTORY.createGenerator(text)) {
      write(json, value);
    }
    return text.toString();
  }

  @Override
  public void print(List<@Nullable Object> row) throws IOException {
    writeObject(out, columns, row);
    if (!inArray) {
      out.writeRaw('\n');
    }
  }

  private static void writeObject(
      JsonGenerator json, List<String> names, List<@Nullable Object> values) throws IOException {
    json.writeStartObject();
    for (int i = 0; i < names.size(); i++) {
      json.writeFieldName(names.get(i));
      write(json, values.get(i));
    }
    json.writeEndObject();
  }

  private static void write(JsonGenerator json, @Nullable Object value) throws IOException {
    if (value == null) {
      json.writeNull();
    } else if (value instanceof Boolean truth) {
      json.writeBoolean(truth);
    } else if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      json.writeNumber(ValueText.of(number));
    } else if (value instanceof Record struct) {
      writeObject(
          json,
          struct.struct().fields().stream().map(NestedField::name).toList(),
          ScanCommand.values(struct));
    } else if (value instanceof List<?> list) {
      json.writeStartArray();
      for (Object element : list) {
        write(json, element);
      }
      json.writeEndArray();
    } else if (value instanceof Map<?, ?> map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        json.writeFieldName(RowPrinter.text(entry.getKey()));
        write(json, entry.getValue());
      }
      json.writeEndObject();
    } else {
      json.writeString(ValueText.of(value));
    }
  }

  @Override
  public void finish() throws IOException {
    if (inArray) {
      out.writeEndArray();
      out.writeEndObject();
      out.writeRaw('\n');
    }
    out.flush();
  }
}
