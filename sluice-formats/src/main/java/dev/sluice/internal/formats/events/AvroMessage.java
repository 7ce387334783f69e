package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.ByteSize;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.json.JsonText;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * A message in Confluent's wire format: a zero, the schema's id in four bytes, and Avro's binary
 * encoding. It is written out as Kafka Connect's JSON converter would have written it.
 */
final class AvroMessage implements Translator {
  private static final int HEADER = 5;
  private static final JsonFactory JSON = new JsonFactory();

  /** Room for the envelope and for base64, beside the limit for the message itself. */
  private static final int EXPANSION = 2;

  private static final int LEAST_TEXT = 64 << 10;

  private final Message message;
  private final Schemas schemas;
  private final ByteSize limit;

  /** Each is null if that part of the message is absent, or is JSON. */
  record Schemas(@Nullable AvroSchema key, @Nullable AvroSchema value) {}

  AvroMessage(Message message, Schemas schemas, ByteSize limit) {
    this.message = message;
    this.schemas = schemas;
    this.limit = limit;
  }

  static boolean isFramed(byte[] bytes) {
    return bytes.length >= HEADER && bytes[0] == 0;
  }

  /** Null if neither part has a schema. */
  static @Nullable Schemas schemasOf(Message message, AvroSchemas registry)
      throws InterruptedIOException {
    try {
      AvroSchema value = schemaOf(message.value(), registry);
      AvroSchema key = schemaOf(message.key(), registry);
      return key == null && value == null ? null : new Schemas(key, value);
    } catch (Refusal refusal) {
      throw refusal.at(message.place());
    }
  }

  private static @Nullable AvroSchema schemaOf(byte[] bytes, AvroSchemas registry)
      throws InterruptedIOException {
    return isFramed(bytes) ? registry.get(ByteBuffer.wrap(bytes).getInt(1)) : null;
  }

  @Override
  public boolean hasNext() {
    return false;
  }

  @Override
  public void next(Translation out) {
    write(message.key(), schemas.key(), out.key);
    write(message.value(), schemas.value(), out.value);
    out.schema = schemas.value() == null ? null : schemas.value().rows();
  }

  private void write(byte[] bytes, @Nullable AvroSchema schema, Buffer out) {
    if (schema == null) {
      out.add(bytes, 0, bytes.length);
      return;
    }
    BinaryDecoder in =
        DecoderFactory.get().binaryDecoder(bytes, HEADER, bytes.length - HEADER, null);
    try {
      try (JsonGenerator json = JSON.createGenerator(new Limited(out))) {
        copy(schema.avro(), in, json);
      }
      if (!in.isEnd()) {
        throw new IOException("Bytes are left over");
      }
    } catch (IOException | AvroRuntimeException | UnsupportedOperationException e) {
      out.clear();
      throw JsonText.bad(
          "the Avro does not fit its schema. Check that --schema-registry is the connector's");
    } catch (SluiceException e) {
      out.clear();
      throw e;
    }
  }

  /** The schema is not recursive, so its depth bounds that of the calls. */
  private static void copy(Schema schema, BinaryDecoder in, JsonGenerator json) throws IOException {
    switch (schema.getType()) {
      case NULL -> json.writeNull();
      case BOOLEAN -> json.writeBoolean(in.readBoolean());
      case INT -> json.writeNumber(in.readInt());
      case LONG -> json.writeNumber(in.readLong());
      case FLOAT -> json.writeNumber(in.readFloat());
      case DOUBLE -> json.writeNumber(in.readDouble());
      case STRING -> json.writeString(string(in));
      case BYTES -> json.writeBinary(bytes(in, in.readLong()));
      case FIXED -> json.writeBinary(bytes(in, schema.getFixedSize()));
      case ENUM -> json.writeString(choose(schema.getEnumSymbols(), in.readEnum()));
      case UNION -> copy(choose(schema.getTypes(), in.readIndex()), in, json);
      case RECORD -> copyRecord(schema, in, json);
      case ARRAY -> copyArray(schema.getElementType(), in, json);
      case MAP -> copyMap(schema.getValueType(), in, json);
    }
  }

  private static void copyRecord(Schema schema, BinaryDecoder in, JsonGenerator json)
      throws IOException {
    json.writeStartObject();
    for (Schema.Field field : schema.getFields()) {
      json.writeFieldName(field.name());
      copy(field.schema(), in, json);
    }
    json.writeEndObject();
  }

  private static void copyArray(Schema element, BinaryDecoder in, JsonGenerator json)
      throws IOException {
    boolean isPair = AvroSchema.isMapEntry(element);
    json.writeStartArray();
    for (long left = in.readArrayStart(); left > 0; left = left > 1 ? left - 1 : in.arrayNext()) {
      if (isPair) {
        json.writeStartArray();
        copy(element.getFields().get(0).schema(), in, json);
        copy(element.getFields().get(1).schema(), in, json);
        json.writeEndArray();
      } else {
        copy(element, in, json);
      }
    }
    json.writeEndArray();
  }

  private static void copyMap(Schema value, BinaryDecoder in, JsonGenerator json)
      throws IOException {
    json.writeStartObject();
    for (long left = in.readMapStart(); left > 0; left = left > 1 ? left - 1 : in.mapNext()) {
      json.writeFieldName(string(in));
      copy(value, in, json);
    }
    json.writeEndObject();
  }

  private static <T> T choose(List<T> choices, int index) throws IOException {
    if (index < 0 || index >= choices.size()) {
      throw new IOException("No such choice");
    }
    return choices.get(index);
  }

  private static String string(BinaryDecoder in) throws IOException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes(in, in.readLong()))).toString();
  }

  /** Avro's own reader would make room for any length that damaged bytes claim. */
  private static byte[] bytes(BinaryDecoder in, long length) throws IOException {
    if (length < 0 || length > in.inputStream().available()) {
      throw new EOFException();
    }
    byte[] bytes = new byte[(int) length];
    in.readFixed(bytes);
    return bytes;
  }

  /** A few bytes can stand for an array of any number of nulls. */
  private final class Limited extends OutputStream {
    private final Buffer out;

    Limited(Buffer out) {
      this.out = out;
    }

    @Override
    public void write(int value) {
      out.add(value);
    }

    @Override
    public void write(byte[] bytes, int from, int length) {
      if (out.size() + (long) length > Math.max(LEAST_TEXT, EXPANSION * limit.bytes())) {
        throw JsonText.bad(MessageDecoder.tooLong(limit));
      }
      out.add(bytes, from, length);
    }
  }
}
