package dev.sluice.lake.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Types;

/** Iceberg's entries for files, as its JSON, while they wait on a disk for their commit. */
public final class FileEntries {
  private FileEntries() {}

  public static byte[] toJson(ContentFile<?> file, PartitionSpec spec) {
    return ContentFileParser.toJson(file, spec).getBytes(UTF_8);
  }

  /**
   * Iceberg writes NaN and the infinities as strings, and refuses those. It also reads a float as a
   * double, which rounds twice. So such values of the partition are parsed here.
   */
  public static ContentFile<?> fromJson(byte[] json, Map<Integer, PartitionSpec> specs)
      throws IOException {
    JsonNode entry = Json.read(json, JsonNode.class);
    if (entry.get("partition") instanceof ArrayNode values) {
      List<Types.NestedField> fields =
          requireNonNull(specs.get(entry.path("spec-id").intValue())).partitionType().fields();
      for (int at = 0; at < values.size(); at++) {
        JsonNode value = values.get(at);
        if (!value.isNull() && fields.get(at).type() instanceof Types.FloatType) {
          values.set(at, Float.parseFloat(value.asText()));
        } else if (value.isTextual() && fields.get(at).type() instanceof Types.DoubleType) {
          values.set(at, Double.parseDouble(value.textValue()));
        }
      }
    }
    return ContentFileParser.fromJson(entry, specs);
  }
}
