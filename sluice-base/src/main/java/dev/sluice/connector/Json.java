package dev.sluice.connector;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Failures;
import java.io.IOException;

/** JSON for what Sluice stores. Each stored document has a {@code format} number. */
public final class Json {
  private static final ObjectMapper MAPPER =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private Json() {}

  public static byte[] write(Object value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("Cannot write " + value.getClass() + " as JSON", e);
    }
  }

  public static String text(Object value) {
    return new String(write(value), UTF_8);
  }

  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }

  public static <T> T read(byte[] json, Class<T> type) throws IOException {
    return MAPPER.readValue(json, type);
  }

  /** Whether the bytes are one JSON value. */
  public static boolean isValid(byte[] data, int from, int to) {
    try (JsonParser parser = MAPPER.createParser(data, from, to - from)) {
      return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
    } catch (IOException e) {
      return false;
    }
  }

  /** Reads a stored document, unless a newer release wrote it. */
  public static <T> T readVersioned(byte[] json, Class<T> type, int known, String what)
      throws IOException {
    JsonNode document = MAPPER.readTree(json);
    if (!document.path("format").isInt()) {
      throw new IOException(what + " is damaged: it has no format number");
    }
    checkFormat(document.path("format").intValue(), known, what);
    return MAPPER.treeToValue(document, type);
  }

  /**
   * Like {@link #readVersioned}, for a source's state. Every failure is a {@link SluiceException}.
   */
  public static <T> T readState(String json, Class<T> type, int known, String what) {
    return Failures.explaining(() -> readVersioned(json.getBytes(UTF_8), type, known, what));
  }

  public static void checkFormat(int found, int known, String what) {
    if (found > known) {
      throw new SluiceException(
          ErrorCode.NEWER_FORMAT,
          "%s has format %d, and this release of Sluice reads up to %d. Upgrade Sluice."
              .formatted(what, found, known));
    }
  }
}
