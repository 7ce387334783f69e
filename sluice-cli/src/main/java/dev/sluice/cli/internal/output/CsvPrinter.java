package dev.sluice.cli.internal.output;

import dev.sluice.internal.text.ValueJson;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * RFC 4180, as {@code load} reads it: NULL is an empty field, and an empty string is {@code ""}.
 */
public final class CsvPrinter implements RowPrinter {
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[,\"\r\n]");

  /** A load takes the commonest delimiter outside the header's quotes. */
  private static final Pattern NAME_NEEDS_QUOTES = Pattern.compile("[,;|\t\"\r\n]");

  private final Writer out;

  public CsvPrinter(Writer out, List<String> columns) throws IOException {
    this.out = out;
    print(new ArrayList<>(columns), NAME_NEEDS_QUOTES);
  }

  @Override
  public void print(List<@Nullable Object> row) throws IOException {
    print(row, NEEDS_QUOTES);
  }

  private void print(List<@Nullable Object> row, Pattern needsQuotes) throws IOException {
    for (int i = 0; i < row.size(); i++) {
      out.write(i == 0 ? "" : ",");
      Object value = row.get(i);
      if (value != null) {
        out.write(field(value, needsQuotes));
      }
    }
    out.write('\n');
  }

  public static String field(Object value) throws IOException {
    return field(value, NEEDS_QUOTES);
  }

  private static String field(Object value, Pattern needsQuotes) throws IOException {
    String text = ValueJson.plain(value);
    return text.isEmpty() || needsQuotes.matcher(text).find()
        ? '"' + text.replace("\"", "\"\"") + '"'
        : text;
  }

  @Override
  public void finish() throws IOException {
    out.flush();
  }
}
