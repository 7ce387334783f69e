package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * CSV as Doris reads it. An escape protects a separator only inside an enclosure, and the NULL test
 * comes after the enclosure is removed and before escapes are. Delimiters are {@link Bytes}.
 *
 * @param trimsQuotes {@code trim_double_quotes}, which also takes a second pair of quotes of either
 *     kind
 */
record CsvFormat(
    String separator,
    String lineDelimiter,
    int enclose,
    int escape,
    boolean trimsQuotes,
    Release release)
    implements BodyFormat {
  static final int UNSET = -1;

  private static final String BYTE_ORDER_MARK = Bytes.of(HexFormat.of().parseHex("efbbbf"));

  @Override
  public List<Line> lines(byte[] body) {
    String text = Bytes.of(body);
    List<Line> lines = new ArrayList<>();
    int at = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
    while (at < text.length()) {
      List<String> cells = new ArrayList<>();
      boolean more = true;
      while (more) {
        int end = cellEnd(text, at);
        cells.add(text.substring(at, end));
        int lineEnd = lineEndLength(text, end);
        more = lineEnd == 0 && end < text.length();
        at = end + (more ? separator.length() : lineEnd);
      }
      if (cells.size() > 1 || !cells.get(0).isEmpty()) {
        lines.add(names -> fields(cells, names));
      }
    }
    return lines;
  }

  private int cellEnd(String text, int start) {
    int at = start;
    if (at < text.length() && text.charAt(at) == enclose) {
      for (at++; at < text.length(); at++) {
        if (text.charAt(at) == enclose && endsCell(text, at + 1)) {
          return at + 1;
        } else if (text.charAt(at) == escape) {
          at++;
        }
      }
      return text.length();
    }
    while (!endsCell(text, at)) {
      at++;
    }
    return at;
  }

  private boolean endsCell(String text, int at) {
    return at == text.length() || text.startsWith(separator, at) || lineEndLength(text, at) > 0;
  }

  /** The default delimiter also swallows a carriage return before it. */
  private int lineEndLength(String text, int at) {
    if (lineDelimiter.equals("\n") && text.startsWith("\r\n", at)) {
      return 2;
    }
    return text.startsWith(lineDelimiter, at) ? lineDelimiter.length() : 0;
  }

  private Map<String, String> fields(List<String> cells, List<String> names) throws BadRow {
    if (cells.size() != names.size()) {
      throw new BadRow(
          "Column count mismatch: expected " + names.size() + ", but found " + cells.size());
    }
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < cells.size(); i++) {
      String cell = Bytes.decode(cells.get(i));
      if (enclose != '"' || trimsQuotes || !release.keepsCsvQuotes()) {
        cell = trim(cell, enclose);
      }
      String inner = trimsQuotes ? trim(cell, cell.startsWith("'") ? '\'' : '"') : cell;
      fields.put(names.get(i), cell.equals("\\N") ? null : Bytes.unescape(inner, escape));
    }
    return fields;
  }

  private static String trim(String cell, int quote) {
    int last = cell.length() - 1;
    boolean enclosed = last > 0 && cell.charAt(0) == quote && cell.charAt(last) == quote;
    return enclosed ? cell.substring(1, last) : cell;
  }
}
