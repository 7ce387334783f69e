package dev.sluice.internal.formats.avro;

import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.typed.SchemaLimits;
import dev.sluice.internal.formats.typed.StoredField;
import dev.sluice.internal.formats.typed.StoredTimes;
import dev.sluice.internal.formats.typed.StoredValues;
import dev.sluice.internal.formats.typed.WriterCalendar;
import dev.sluice.internal.io.TooLarge;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Finds what the fields of one Avro schema hold, and how to read each. */
final class AvroFields {
  private final SchemaLimits limits;
  private final WriterCalendar calendar;

  /** The records that the walk is inside. */
  private final Set<String> outer = new HashSet<>();

  /** A column, or a part of one. */
  record Field(StoredField stored, AvroValues.Reader reader) {}

  AvroFields(ReadSettings settings, WriterCalendar calendar) {
    this.limits = new SchemaLimits(settings);
    this.calendar = calendar;
  }

  static List<AvroValues.Reader> readers(List<Field> fields) {
    return fields.stream().map(Field::reader).toList();
  }

  /** A file whose rows are not records has one column. */
  List<Field> columns(Schema row) throws IOException {
    return row.getType() == Schema.Type.RECORD ? fields(row, 1) : List.of(field("value", row, 1));
  }

  private List<Field> fields(Schema record, int depth) throws IOException {
    if (record.getFields().isEmpty() || !outer.add(record.getFullName())) {
      throw new IOException(
          "the record %s %s, which Iceberg has no type for"
              .formatted(
                  record.getName(),
                  record.getFields().isEmpty() ? "has no fields" : "contains itself"));
    }
    List<Field> fields = new ArrayList<>();
    for (Schema.Field field : record.getFields()) {
      fields.add(field(field.name(), field.schema(), depth));
    }
    outer.remove(record.getFullName());
    return fields;
  }

  private Field field(String name, Schema schema, int depth) throws IOException {
    return switch (schema.getType()) {
      case NULL -> leaf(StoredField.untyped(name), AvroValues.NULL);
      case BOOLEAN -> value(name, schema, Types.BooleanType.get(), AvroValues.BOOLEAN);
      case INT -> value(name, schema, Types.IntegerType.get(), AvroValues.INT);
      case LONG -> value(name, schema, Types.LongType.get(), AvroValues.LONG);
      case FLOAT -> value(name, schema, Types.FloatType.get(), AvroValues.FLOAT);
      case DOUBLE -> value(name, schema, Types.DoubleType.get(), AvroValues.DOUBLE);
      case STRING -> value(name, schema, Types.StringType.get(), AvroValues.BYTES);
      case BYTES -> value(name, schema, Types.BinaryType.get(), AvroValues.BYTES);
      case ENUM ->
          value(name, schema, Types.StringType.get(), AvroValues.symbol(schema.getEnumSymbols()));
      case FIXED ->
          value(
              name,
              schema,
              Types.FixedType.ofLength(schema.getFixedSize()),
              AvroValues.fixed(schema.getFixedSize()));
      case UNION -> union(name, schema.getTypes(), depth);
      case RECORD -> nested(name, StoredField.Kind.STRUCT, fields(schema, inside(depth)));
      case ARRAY ->
          nested(
              name,
              StoredField.Kind.LIST,
              List.of(field("element", schema.getElementType(), inside(depth))));
      case MAP ->
          nested(
              name,
              StoredField.Kind.MAP,
              List.of(
                  field("key", Schema.create(Schema.Type.STRING), depth),
                  field("value", schema.getValueType(), inside(depth))));
    };
  }

  private int inside(int depth) throws TooLarge {
    limits.checkDepth(depth);
    return depth + 1;
  }

  private static Field nested(String name, StoredField.Kind kind, List<Field> parts) {
    AvroValues.Reader each = AvroValues.inTurn(readers(parts));
    return new Field(
        StoredField.nested(name, kind, parts.stream().map(Field::stored).toList()),
        kind == StoredField.Kind.STRUCT ? AvroValues.nested(each) : AvroValues.entries(each));
  }

  /** A union of several types is a struct with a field for each, of which one has the value. */
  private Field union(String name, List<Schema> branches, int depth) throws IOException {
    List<Schema> typed =
        branches.stream().filter(branch -> branch.getType() != Schema.Type.NULL).toList();
    if (typed.isEmpty()) {
      return leaf(StoredField.untyped(name), AvroValues.union(List.of(AvroValues.NULL)));
    }
    boolean single = typed.size() == 1;
    List<StoredField> members = new ArrayList<>();
    List<AvroValues.Reader> readers = new ArrayList<>();
    for (Schema branch : branches) {
      if (branch.getType() == Schema.Type.NULL) {
        readers.add(AvroValues.NULL);
        continue;
      }
      int number = members.size();
      Field member =
          single
              ? field(name, branch, depth)
              : field(StoredField.member(number), branch, inside(depth));
      members.add(member.stored());
      readers.add(single ? member.reader() : only(number, typed.size(), member.reader()));
    }
    return new Field(
        single ? members.get(0) : StoredField.nested(name, StoredField.Kind.STRUCT, members),
        AvroValues.union(readers));
  }

  private static AvroValues.Reader only(int number, int members, AvroValues.Reader reader) {
    return AvroValues.nested(
        (in, out, most) -> {
          for (int member = 0; member < members; member++) {
            (member == number ? reader : AvroValues.NULL).add(in, out, most);
          }
        });
  }

  private Field value(String name, Schema schema, Type plain, AvroValues.Reader reader)
      throws TooLarge {
    return leaf(StoredField.value(name, wanted -> values(schema, plain, wanted)), reader);
  }

  private Field leaf(StoredField stored, AvroValues.Reader reader) throws TooLarge {
    limits.addColumn();
    return new Field(stored, reader);
  }

  /** As the specification says, a logical type that is not known leaves the plain one. */
  private StoredValues values(Schema schema, Type plain, Type wanted) {
    LogicalType logical = schema.getLogicalType();
    String meaning = logical == null ? "" : logical.getName();
    if (logical instanceof LogicalTypes.Decimal decimal) {
      return StoredValues.decimals(decimal.getPrecision(), decimal.getScale(), false);
    } else if (meaning.equals("date")) {
      return StoredValues.dates(calendar);
    } else if (meaning.startsWith("time-")) {
      return StoredTimes.times(unit(meaning));
    } else if (meaning.contains("timestamp-")) {
      // Iceberg marks a local timestamp with a property.
      boolean local =
          meaning.startsWith("local-")
              || "false".equals(String.valueOf(schema.getObjectProp("adjust-to-utc")));
      return StoredTimes.timestamps(
          unit(meaning), local, wanted, local ? WriterCalendar.PROLEPTIC : calendar);
    } else if (!(plain instanceof Types.StringType)) {
      return StoredValues.exact(meaning.equals("uuid") ? Types.UUIDType.get() : plain);
    }
    return meaning.equals("uuid") && !(wanted instanceof Types.StringType)
        ? StoredValues.writtenAs(Types.UUIDType.get())
        : StoredValues.strings();
  }

  /** Of a name such as timestamp-millis. */
  private static ChronoUnit unit(String logicalType) {
    return ChronoUnit.valueOf(
        logicalType.substring(logicalType.lastIndexOf('-') + 1).toUpperCase(Locale.ROOT));
  }
}
