package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Doris's reading of an array, map or struct. It looks like JSON and is not. */
record NestedLiteral(Casts casts) {
  /** The pieces between top-level delimiters, and those delimiters in order. */
  private record Split(List<String> pieces, String delimiters) {
    boolean isPairs() {
      return pieces.isEmpty() || (delimiters + ",").equals(":,".repeat(pieces.size() / 2));
    }
  }

  @Nullable Object parse(String text, Type type) {
    boolean array = type.kind() == Type.Kind.ARRAY;
    if (!text.startsWith(array ? "[" : "{") || !text.endsWith(array ? "]" : "}")) {
      return null;
    }
    Split split = split(text.substring(1, text.length() - 1), array ? "," : ",:");
    if (array) {
      return split.pieces().stream().map(piece -> element(piece, type.children().get(0))).toList();
    }
    return type.kind() == Type.Kind.MAP ? map(split, type) : struct(split, type);
  }

  private @Nullable Object map(Split split, Type type) {
    if (!split.isPairs()) {
      return null;
    }
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < split.pieces().size(); i += 2) {
      map.put(
          element(split.pieces().get(i), type.children().get(0)),
          element(split.pieces().get(i + 1), type.children().get(1)));
    }
    return Collections.unmodifiableMap(map);
  }

  /** Fields bind by position. Names, when given, must be the type's, in its order. */
  private @Nullable Object struct(Split split, Type type) {
    List<String> pieces = split.pieces();
    int count = type.children().size();
    boolean named = pieces.size() == 2 * count && split.isPairs();
    boolean bare = pieces.size() == count && !split.delimiters().contains(":");
    if (!named && !bare && !pieces.isEmpty()) {
      return null;
    }
    Map<String, Object> struct = new LinkedHashMap<>();
    for (int i = 0; i < count; i++) {
      String name = type.fieldNames().get(i);
      if (named && !unquote(pieces.get(2 * i)).equals(name)) {
        return null;
      }
      String piece = pieces.isEmpty() ? "null" : pieces.get(named ? 2 * i + 1 : i);
      struct.put(name, element(piece, type.children().get(i)));
    }
    return Collections.unmodifiableMap(struct);
  }

  private @Nullable Object element(String piece, Type type) {
    if (piece.equals("null")) {
      return null;
    } else if (!type.isText()) {
      return casts.cast(unquote(piece), type);
    }
    String text =
        casts.settings().release == Release.EARLY_2_1
            ? unquote(piece)
            : Bytes.unescape(unquote(piece), '\\');
    return casts.fits(text, type) ? text : null;
  }

  private static String unquote(String piece) {
    int last = piece.length() - 1;
    boolean quoted = last > 0 && isQuote(piece.charAt(0)) && piece.charAt(last) == piece.charAt(0);
    return quoted ? piece.substring(1, last) : piece;
  }

  private static boolean isQuote(char c) {
    return c == '"' || c == '\'';
  }

  private Split split(String text, String wanted) {
    if (text.isEmpty()) {
      return new Split(List.of(), "");
    }
    boolean seesEscapes = !casts.settings().oldNestedSplitter;
    List<String> pieces = new ArrayList<>();
    StringBuilder delimiters = new StringBuilder();
    char quote = 0;
    int depth = 0;
    int start = 0;
    for (int at = 0; at < text.length(); at++) {
      char c = text.charAt(at);
      if (c == '\\' && seesEscapes) {
        at++;
      } else if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (isQuote(c)) {
        quote = c;
      } else if (c == '[' || c == '{') {
        depth++;
      } else if (c == ']' || c == '}') {
        depth--;
      } else if (depth == 0 && wanted.indexOf(c) >= 0) {
        pieces.add(text.substring(start, at).trim());
        delimiters.append(c);
        start = at + 1;
      }
    }
    pieces.add(text.substring(start).trim());
    return new Split(pieces, delimiters.toString());
  }
}
