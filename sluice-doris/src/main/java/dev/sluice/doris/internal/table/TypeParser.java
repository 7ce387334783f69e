package dev.sluice.doris.internal.table;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a type as any release of Doris prints it, or as a user writes it. */
public final class TypeParser {
  private static final Pattern HEAD =
      Pattern.compile(
          "\\s*([A-Za-z][A-Za-z0-9_]*)\\s*(?:\\(\\s*(\\d{1,10}|\\*)\\s*(?:,\\s*(\\d{1,3})\\s*)?\\))?\\s*");
  private static final Pattern FIELD = Pattern.compile("\\s*(`(?:[^`]|``)+`|[^:]+?)\\s*:");
  private static final Pattern AFTER_CHILD =
      Pattern.compile(
          "(?i)\\s*(?:not null)?\\s*(?:comment\\s*'(?:[^'\\\\]|\\\\.)*')?\\s*([,>])\\s*");

  private final String text;
  private final List<MatchResult> fields = new ArrayList<>();
  private int at;

  private TypeParser(String text) {
    this.text = text;
  }

  /** Gives {@link DorisType.Kind#OTHER} for what it does not know. */
  public static DorisType parse(String text) {
    TypeParser parser = new TypeParser(text);
    try {
      DorisType type = parser.type();
      return parser.at == text.length() ? type : DorisType.of(DorisType.Kind.OTHER);
    } catch (IllegalArgumentException malformed) {
      return DorisType.of(DorisType.Kind.OTHER);
    }
  }

  /** Puts the field names of the type that starts the text in backticks, and leaves all else. */
  static String quoteFields(String text) {
    TypeParser parser = new TypeParser(text);
    parser.type();
    StringBuilder quoted = new StringBuilder();
    int copied = 0;
    for (MatchResult field : parser.fields) {
      quoted.append(text, copied, field.start(1)).append(Sql.name(Sql.unquote(field.group(1))));
      copied = field.end(1);
    }
    return quoted.append(text, copied, text.length()).toString();
  }

  private String fieldName() {
    Matcher field = take(FIELD);
    fields.add(field);
    return Sql.unquote(field.group(1));
  }

  private DorisType type() {
    Matcher head = take(HEAD);
    DorisType.Kind kind = kind(head.group(1));
    List<DorisType.Child> children = new ArrayList<>();
    if (text.startsWith("<", at)) {
      at++;
      do {
        String name = kind == DorisType.Kind.STRUCT ? fieldName() : "";
        children.add(new DorisType.Child(name, type()));
      } while (take(AFTER_CHILD).group(1).equals(","));
    }
    boolean sized = head.group(2) != null && !head.group(2).equals("*");
    int size =
        sized
            ? (int) Math.min(Integer.MAX_VALUE, Long.parseLong(head.group(2)))
            : DorisType.UNKNOWN;
    return switch (kind) {
      case DECIMAL ->
          new DorisType(
              kind, size, head.group(3) == null ? 0 : Integer.parseInt(head.group(3)), children);
      case DATETIME, TIMESTAMPTZ -> DorisType.of(kind, Math.max(0, size));
      case CHAR, VARCHAR -> DorisType.of(kind, size);
      default -> new DorisType(kind, DorisType.UNKNOWN, 0, List.copyOf(children));
    };
  }

  static DorisType.Kind kind(String name) {
    String plain =
        name.toUpperCase(Locale.ROOT)
            .replaceFirst("^DECIMAL.*", "DECIMAL")
            .replaceFirst("V[123]$", "");
    String usual =
        Map.of("TEXT", "STRING", "INTEGER", "INT", "BOOL", "BOOLEAN", "JSONB", "JSON")
            .getOrDefault(plain, plain);
    return Arrays.stream(DorisType.Kind.values())
        .filter(kind -> kind.name().equals(usual))
        .findFirst()
        .orElse(DorisType.Kind.OTHER);
  }

  private Matcher take(Pattern pattern) {
    Matcher match = pattern.matcher(text).region(at, text.length());
    if (!match.lookingAt()) {
      throw new IllegalArgumentException(text);
    }
    at = match.end();
    return match;
  }
}
