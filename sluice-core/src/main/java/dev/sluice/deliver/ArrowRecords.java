package dev.sluice.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DateMilliVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Shows Arrow batches as Iceberg's generic records, for {@link TaggedRows}. The caller puts {@code
 * org.apache.arrow:arrow-vector} on the class path.
 */
public final class ArrowRecords {
  private ArrowRecords() {}

  /**
   * The rows of the batches, in order. Columns are found by name, and must not be
   * dictionary-encoded. A batch is read to its end before the next is asked for.
   *
   * @param schema the columns to read, with or without the tag
   */
  public static Iterable<Record> of(Schema schema, Iterable<VectorSchemaRoot> batches) {
    List<NestedField> columns = new ArrayList<>(schema.columns());
    if (schema.findField(TaggedRows.CHANGE_TYPE) == null) {
      columns.add(
          NestedField.optional(
              schema.highestFieldId() + 1, TaggedRows.CHANGE_TYPE, Types.StringType.get()));
    }
    Types.StructType type = Types.StructType.of(columns);
    return () ->
        new Iterator<>() {
          private final Iterator<VectorSchemaRoot> remaining = batches.iterator();
          private @Nullable VectorSchemaRoot batch;
          private int row;

          @Override
          public boolean hasNext() {
            while (batch == null || row >= batch.getRowCount()) {
              if (!remaining.hasNext()) {
                batch = null;
                return false;
              }
              batch = remaining.next();
              row = 0;
            }
            return true;
          }

          @Override
          public Record next() {
            if (!hasNext()) {
              throw new NoSuchElementException();
            }
            return struct(type, requireNonNull(batch)::getVector, row++);
          }
        };
  }

  private static Record struct(
      Types.StructType type, Function<String, @Nullable ValueVector> vectors, int row) {
    Record record = GenericRecord.create(type);
    for (NestedField field : type.fields()) {
      ValueVector vector = vectors.apply(field.name());
      if (vector == null) {
        throw refusal("has no column " + ValueText.quote(field.name()) + ". Add it");
      }
      record.setField(field.name(), value(field.type(), vector, row));
    }
    return record;
  }

  /** Whether the value fits its column is for {@link TaggedRows} to judge. */
  private static @Nullable Object value(Type type, ValueVector vector, int row) {
    if (vector.isNull(row)) {
      return null;
    } else if (vector.getField().getDictionary() != null) {
      throw refusal(
          "has a dictionary in the column " + ValueText.quote(vector.getName()) + ". Decode it");
    } else if (vector instanceof MapVector map && type.isMapType()) {
      Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
      List<FieldVector> parts = map.getDataVector().getChildrenFromFields();
      for (int i = map.getElementStartIndex(row); i < map.getElementEndIndex(row); i++) {
        entries.put(
            value(type.asMapType().keyType(), parts.get(0), i),
            value(type.asMapType().valueType(), parts.get(1), i));
      }
      if (entries.size() != map.getElementEndIndex(row) - map.getElementStartIndex(row)) {
        throw refusal(
            "repeats a key of the map "
                + ValueText.quote(vector.getName())
                + ". Keep one value for it");
      }
      return entries;
    } else if (vector instanceof BaseListVector list && type.isListType()) {
      return IntStream.range(list.getElementStartIndex(row), list.getElementEndIndex(row))
          .mapToObj(
              i -> value(type.asListType().elementType(), list.getChildrenFromFields().get(0), i))
          .toList();
    } else if (vector instanceof StructVector struct && type.isStructType()) {
      return struct(type.asStructType(), struct::getChild, row);
    }
    return primitive(type, vector, row);
  }

  private static Object primitive(Type type, ValueVector vector, int row) {
    ArrowType arrow = vector.getField().getType();
    if (vector instanceof BaseIntVector numbers) {
      long number = numbers.getValueAsLong(row);
      if (vector instanceof UInt8Vector unsigned && number < 0) {
        return unsigned.getObjectNoOverflow(row);
      }
      return type instanceof Types.IntegerType && number == (int) number
          ? (Object) (int) number
          : (Object) number;
    } else if (vector instanceof TimeStampVector times
        && arrow instanceof ArrowType.Timestamp timestamp) {
      OffsetDateTime time =
          Instant.EPOCH.plus(times.get(row), unit(timestamp.getUnit())).atOffset(ZoneOffset.UTC);
      return timestamp.getTimezone() == null ? time.toLocalDateTime() : time;
    } else if (vector instanceof DateDayVector days) {
      return LocalDate.ofEpochDay(days.get(row));
    }
    Object value = vector.getObject(row);
    if (arrow instanceof ArrowType.Time time) {
      return value instanceof LocalDateTime millis
          ? millis.toLocalTime()
          : LocalTime.MIDNIGHT.plus(((Number) value).longValue(), unit(time.getUnit()));
    } else if (vector instanceof DateMilliVector
        && value instanceof LocalDateTime day
        && day.toLocalTime().equals(LocalTime.MIDNIGHT)) {
      return day.toLocalDate();
    }
    return value instanceof org.apache.arrow.vector.util.Text text
        ? decode(text, vector, row)
        : value;
  }

  private static String decode(
      org.apache.arrow.vector.util.Text text, ValueVector vector, int row) {
    try {
      return UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(text.getBytes(), 0, (int) text.getLength()))
          .toString();
    } catch (CharacterCodingException e) {
      throw refusal(
          "has text that is not UTF-8 at index %d of the column %s. Mend it, or deliver it as binary"
              .formatted(row, ValueText.quote(vector.getName())));
    }
  }

  private static ChronoUnit unit(org.apache.arrow.vector.types.TimeUnit unit) {
    return switch (unit) {
      case SECOND -> ChronoUnit.SECONDS;
      case MILLISECOND -> ChronoUnit.MILLIS;
      case MICROSECOND -> ChronoUnit.MICROS;
      case NANOSECOND -> ChronoUnit.NANOS;
    };
  }

  private static SluiceException refusal(String problem) {
    return new SluiceException(
        ErrorCode.WINDOW_REFUSED, "An Arrow batch " + problem + ". Nothing was sent.");
  }
}
