package dev.sluice.internal.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Lists of names and expressions, as options such as {@code --schema} take them. */
public final class OptionText {
  /** A name in double quotes or backticks, in which a doubled quote stands for one. */
  public static final String QUOTED_NAME = "\"(?:[^\"]|\"\")++\"|`(?:[^`]|``)++`";

  private static final Pattern NESTED_TYPE =
      Pattern.compile("(?i)[\\s:<,](list|array|map|struct)\\s*$|^(list|array|map|struct)\\s*$");

  private OptionText() {}

  /** Splits at commas that are outside brackets and quotes. */
  public static List<String> items(String text) {
    return items(text, false);
  }

  /** Like {@link #items}, and the angle brackets of nested types count too. */
  public static List<String> typeItems(String text) {
    return items(text, true);
  }

  private static List<String> items(String text, boolean types) {
    int angles = 0;
    List<String> items = new ArrayList<>();
    int start = 0;
    int depth = 0;
    char quote = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (c == '"' || c == '`') {
        quote = c;
      } else if (c == '(' || c == ')') {
        depth += c == '(' ? 1 : -1;
      } else if (types
          && c == '<'
          && NESTED_TYPE.matcher(text).region(Math.max(start, i - 16), i).find()) {
        angles++;
      } else if (c == '>' && angles > 0) {
        angles--;
      } else if (c == ',' && depth == 0 && angles == 0) {
        items.add(text.substring(start, i).strip());
        start = i + 1;
      }
    }
    items.add(text.substring(start).strip());
    return items;
  }

  /** A list of names, each of which may be quoted. */
  public static List<String> names(String text) {
    return items(text).stream().map(OptionText::unquote).toList();
  }

  public static String unquote(String name) {
    if (!name.matches(QUOTED_NAME)) {
      return name;
    }
    String quote = name.substring(0, 1);
    return name.substring(1, name.length() - 1).replace(quote + quote, quote);
  }
}
