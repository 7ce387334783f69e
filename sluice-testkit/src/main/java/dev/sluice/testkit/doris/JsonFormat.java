package dev.sluice.testkit.doris;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One JSON object a line. Numbers and nested values pass on as the text they were written in. */
record JsonFormat(String lineDelimiter) implements BodyFormat {
  @Override
  public List<Line> lines(byte[] body) {
    List<Line> lines = new ArrayList<>();
    for (String line : Bytes.of(body).split(Pattern.quote(lineDelimiter), -1)) {
      if (!line.isEmpty()) {
        lines.add(names -> parse(Bytes.decode(line)));
      }
    }
    return lines;
  }

  private static Map<String, String> parse(String line) throws BadRow {
    try (JsonParser parser = Json.MAPPER.createParser(line.toCharArray())) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new BadRow("the line is not a JSON object");
      }
      Map<String, String> fields = new HashMap<>();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        String text = text(parser, line);
        if (text != null
            && text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
          throw new BadRow("a JSON string holds half of a surrogate pair");
        }
        if (!fields.containsKey(name)) {
          fields.put(name, text);
        }
      }
      if (parser.nextToken() != null) {
        throw new BadRow("the line goes on after its JSON object");
      }
      return fields;
    } catch (IOException e) {
      throw new BadRow("the line is not valid JSON");
    }
  }

  private static @Nullable String text(JsonParser parser, String line) throws IOException {
    return switch (parser.nextToken()) {
      case VALUE_NULL -> null;
      case VALUE_TRUE -> "1";
      case VALUE_FALSE -> "0";
      case START_ARRAY, START_OBJECT -> {
        int start = (int) parser.currentTokenLocation().getCharOffset();
        parser.skipChildren();
        yield line.substring(start, (int) parser.currentTokenLocation().getCharOffset() + 1);
      }
      default -> parser.getText();
    };
  }
}
