package dev.sluice.doris.internal.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import dev.sluice.doris.internal.table.DorisType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;

/**
 * Chooses the writer for any type: nested values as Doris's literals, or as JSON. For one thread.
 */
final class ValueWriters {
  private static final DorisType ANY_TEXT = DorisType.of(DorisType.Kind.STRING);

  private final Escapes escapes = new Escapes();
  private final int longestString;

  ValueWriters(int longestString) {
    this.longestString = longestString;
  }

  ValueWriter.Formed of(Type source, DorisType target, boolean inside) {
    ValueWriter.Formed value;
    if (source.isPrimitiveType()) {
      value = ScalarWriters.of(source, target, inside);
    } else if (target.children().isEmpty()) {
      value = new ValueWriter.Formed(ValueWriter.Form.TEXT, json(source, target.isText()));
    } else {
      List<NestedField> fields = source.asNestedType().fields();
      // A struct's values go by position: Doris lower-cases its field names, and then minds case.
      value =
          new ValueWriter.Formed(
              ValueWriter.Form.TEXT,
              container(
                  source,
                  IntStream.range(0, fields.size())
                      .mapToObj(i -> element(fields.get(i).type(), target.children().get(i).type()))
                      .toList()));
    }
    return target.isText() ? limited(value, target) : value;
  }

  /** The most bytes that a text column can hold. */
  int limit(DorisType target) {
    int unsaid = target.kind() == DorisType.Kind.STRING ? longestString : DorisType.LONGEST_VARCHAR;
    return target.size() == DorisType.UNKNOWN ? unsaid : target.size();
  }

  private ValueWriter.Formed limited(ValueWriter.Formed value, DorisType target) {
    int limit = limit(target);
    ValueWriter writer = value.writer();
    return new ValueWriter.Formed(
        value.form() == ValueWriter.Form.BARE ? ValueWriter.Form.PLAIN : value.form(),
        (data, cell, out) -> {
          int start = out.size();
          writer.write(data, cell, out);
          if (out.size() - start > limit) {
            throw new Unfit(
                "takes %d bytes, and %s holds %d%s"
                    .formatted(
                        out.size() - start,
                        target,
                        limit,
                        target.kind() == DorisType.Kind.STRING
                            ? " unless --max-string-size says that the cluster allows more"
                            : ""));
          }
        });
  }

  private ValueWriter element(Type source, DorisType target) {
    ValueWriter writer = of(source, target, true).writer();
    boolean quoted =
        target.children().isEmpty()
            && (target.isText()
                || target.isDateTime()
                || target.kind() == DorisType.Kind.DATE
                || !source.isPrimitiveType());
    return orNull(
        !quoted
            ? writer
            : (data, cell, out) -> {
              int start = out.size();
              writer.write(data, cell, out);
              escapes.literal(out, start);
            });
  }

  private static ValueWriter orNull(ValueWriter writer) {
    return (data, cell, out) -> {
      if (Cells.isNull(data, cell)) {
        Ascii.add("null", out);
      } else {
        writer.write(data, cell, out);
      }
    };
  }

  /** The writers take the value's cells in turn. */
  private static ValueWriter container(Type type, List<ValueWriter> writers) {
    return (data, cell, out) -> {
      out.add(type.isListType() ? '[' : '{');
      int end = Cells.end(data, cell);
      for (int at = Cells.payload(data, cell), i = 0; at < end; at = Cells.end(data, at), i++) {
        if (i > 0) {
          out.add(type.isMapType() && i % 2 == 1 ? ':' : ',');
        }
        writers.get(i % writers.size()).write(data, at, out);
      }
      out.add(type.isListType() ? ']' : '}');
    };
  }

  /** Decimals and floats are strings, which a JSON column cannot round. */
  private ValueWriter json(Type type, boolean keptAsText) {
    if (type.isVariantType()) {
      return (data, cell, out) -> {
        Variant variant = (Variant) requireNonNull(Records.read(type, data, cell));
        if (!keptAsText && !survivesAsDoubles(variant.value())) {
          throw new Unfit("holds a decimal that a JSON column would round");
        }
        byte[] text = ValueText.json(variant).getBytes(UTF_8);
        out.add(text, 0, text.length);
      };
    } else if (type.isPrimitiveType()) {
      ValueWriter.Formed value = ScalarWriters.of(type, ANY_TEXT, true);
      return value.form() == ValueWriter.Form.BARE ? value.writer() : jsonString(value.writer());
    }
    List<ValueWriter> writers = new ArrayList<>();
    for (NestedField field : type.asNestedType().fields()) {
      ValueWriter value = orNull(json(field.type(), keptAsText));
      if (type.isStructType()) {
        byte[] name = (Json.text(field.name()) + ":").getBytes(UTF_8);
        writers.add(
            (data, cell, out) -> {
              out.add(name, 0, name.length);
              value.write(data, cell, out);
            });
      } else if (type.isMapType() && writers.isEmpty()) {
        writers.add(
            jsonString(
                field.type().isPrimitiveType()
                    ? ScalarWriters.of(field.type(), ANY_TEXT, true).writer()
                    : value));
      } else {
        writers.add(value);
      }
    }
    return container(type, writers);
  }

  private ValueWriter jsonString(ValueWriter writer) {
    return (data, cell, out) -> {
      out.add('"');
      int start = out.size();
      writer.write(data, cell, out);
      escapes.json(out, start);
      out.add('"');
    };
  }

  private static boolean survivesAsDoubles(VariantValue value) {
    if (value.type() == PhysicalType.OBJECT) {
      return StreamSupport.stream(value.asObject().fieldNames().spliterator(), false)
          .allMatch(name -> survivesAsDoubles(value.asObject().get(name)));
    } else if (value.type() == PhysicalType.ARRAY) {
      return IntStream.range(0, value.asArray().numElements())
          .allMatch(i -> survivesAsDoubles(value.asArray().get(i)));
    }
    return !(value.asPrimitive().get() instanceof BigDecimal decimal)
        || BigDecimal.valueOf(decimal.doubleValue()).compareTo(decimal) == 0;
  }
}
