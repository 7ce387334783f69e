package dev.sluice.fuzz;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.json.JsonFormat;
import java.io.IOException;
import java.util.List;

/** JSON Lines and arrays. Jackson must agree about which rows are JSON. */
public final class JsonTarget {
  private static final JsonFactory JACKSON = new JsonFactory();

  private JsonTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    for (Object row :
        Reading.check(content, Reading.settings(CsvChoices.NONE), JsonFormat::new)
            .orElse(List.of())) {
      if (row instanceof Reading.Good good) {
        try (JsonParser parser = JACKSON.createParser(good.text())) {
          parser.nextToken();
          if (parser.skipChildren().nextToken() != null) {
            throw new AssertionError("More than one value in " + good.text());
          }
        } catch (StreamConstraintsException e) {
          // Jackson has limits of its own on numbers and names.
        }
      }
    }
  }
}
