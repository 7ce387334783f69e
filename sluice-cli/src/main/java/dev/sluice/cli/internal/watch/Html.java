package dev.sluice.cli.internal.watch;

import dev.sluice.cells.ValueText;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Markup that is built from templates, so that any other text is escaped on its way in. */
record Html(String markup) {
  static final Html NOTHING = new Html("");

  /** Numbers go in as they are, and so does other markup. Everything else is text. */
  static Html of(String template, Object... values) {
    return new Html(
        String.format(Locale.ROOT, template, Arrays.stream(values).map(Html::safe).toArray()));
  }

  static Html join(Stream<Html> parts) {
    return new Html(parts.map(Html::markup).collect(Collectors.joining("\n")));
  }

  private static Object safe(Object value) {
    if (value instanceof Html html) {
      return html.markup();
    } else if (value instanceof Number) {
      return value;
    }
    return ValueText.printable(value.toString())
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }
}
