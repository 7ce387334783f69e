package dev.sluice.internal.formats.json;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonParsers;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.ValueParser;
import java.time.ZoneId;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * How the JSON values of one column become cells.
 *
 * @param guessed whether Sluice guessed the type. Nobody has then said that {@code "7"} is a
 *     number.
 */
record ColumnParser(Type type, boolean guessed, @Nullable ZoneId zone, JsonLimits limits) {
  /** A new parser, for one thread. */
  ValueParser parser() {
    return JsonParsers.of(type, this::primitive, limits);
  }

  private ValueParser primitive(Type part) {
    ValueParser parser = JsonParsers.primitive(part, zone);
    if (!guessed) {
      return parser;
    }
    return switch (part.typeId()) {
      case BOOLEAN ->
          (text, from, to, row) -> text[from] > '9' && parser.parse(text, from, to, row);
      case INTEGER, LONG, DECIMAL ->
          (text, from, to, row) -> text[from] != '"' && parser.parse(text, from, to, row);
      case FLOAT, DOUBLE ->
          (text, from, to, row) ->
              (text[from] != '"' || JsonText.isNotFinite(text, from, to))
                  && parser.parse(text, from, to, row);
      default -> parser;
    };
  }

  boolean takes(byte[] text, int from, int to) {
    return parser().parse(text, from, to, new Buffer(0));
  }

  /** Says what is wrong with a value that the parser refused. */
  JsonMisfit explain(byte[] text, int from, int to) {
    return JsonMisfit.find(this, "", text, from, to);
  }

  ColumnParser of(Type part) {
    return new ColumnParser(part, guessed, zone, limits);
  }

  ColumnParser declared() {
    return new ColumnParser(type, false, zone, limits);
  }
}
