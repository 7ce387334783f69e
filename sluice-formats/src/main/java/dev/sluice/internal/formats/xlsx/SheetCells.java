package dev.sluice.internal.formats.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.io.TooLarge;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Goes through the cells of a sheet that have a value or a formula, row by row. */
final class SheetCells implements Closeable {
  static final int MOST_ROWS = 1 << 20;
  static final int MOST_COLUMNS = 1 << 14;

  private static final int LONGEST_NUMBER = 400;

  /** How a workbook writes a character that XML cannot hold. */
  private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

  /** What can stand in CSV with no quotes. */
  private static final Pattern BARE = Pattern.compile("[^\",\r\n]*");

  private final Workbook book;
  private final XmlPart xml;
  private final StringBuilder stored = new StringBuilder();
  private int row;
  private int column;
  private String type = "";
  private int style;
  private boolean hasFormula;

  SheetCells(Workbook book, Workbook.Sheet sheet) throws IOException {
    this.book = book;
    this.xml = book.open(sheet.path());
  }

  boolean next() throws IOException {
    while (xml.next()) {
      if (xml.depth() == 3 && xml.is("row")) {
        moveTo(xml.number("r", row + 1), 0);
      } else if (xml.depth() == 4 && xml.is("c") && readCell()) {
        return true;
      }
    }
    return false;
  }

  private boolean readCell() throws IOException {
    String reference = xml.attribute("r");
    int named = 0;
    for (int at = 0; at < reference.length() && Character.isLetter(reference.charAt(at)); at++) {
      named = Math.min(MOST_COLUMNS, named) * 26 + Character.digit(reference.charAt(at), 36) - 9;
    }
    moveTo(row, named == 0 ? column + 1 : named);
    type = xml.attribute("t");
    style = xml.number("s", 0);
    hasFormula = false;
    stored.setLength(0);
    for (int own = xml.depth(); xml.nextInside(own); ) {
      if (xml.is("v") && !type.equals("inlineStr")) {
        xml.addText(stored);
      } else if (xml.is("is")) {
        xml.addRuns(stored);
      } else {
        hasFormula |= xml.is("f");
      }
    }
    return hasFormula || !stored.isEmpty();
  }

  private void moveTo(int nextRow, int nextColumn) throws IOException {
    if (nextRow > MOST_ROWS || nextColumn > MOST_COLUMNS) {
      throw new TooLarge(
          "a sheet past Excel's limit of 1,048,576 rows and 16,384 columns. Export it as CSV");
    } else if (nextRow < 1 || nextRow < row || (nextRow == row && nextColumn <= column)) {
      throw new IOException("the cells after row " + row + " are out of order");
    }
    row = nextRow;
    column = nextColumn;
  }

  /** Counted from 1. */
  int row() {
    return row;
  }

  /** Counted from 1. */
  int column() {
    return column;
  }

  /** Such as B7. */
  String reference() {
    StringBuilder letters = new StringBuilder();
    for (int left = column; left > 0; left = (left - 1) / 26) {
      letters.insert(0, (char) ('A' + (left - 1) % 26));
    }
    return letters.toString() + row;
  }

  private boolean isNumber() {
    return type.isEmpty() || type.equals("n");
  }

  boolean isText() {
    return type.equals("s") || type.equals("str") || type.equals("inlineStr");
  }

  /** Libraries that write formulas calculate none. They leave no result, or 0. */
  boolean lacksResult() {
    return hasFormula
        && (stored.isEmpty()
            ? !isText()
            : book.awaitsCalculation() && isNumber() && "0".contentEquals(stored));
  }

  String value(SharedStrings strings, List<NumberFormat> styles) throws IOException {
    String text = stored.toString();
    if (isText()) {
      return unescaped(type.equals("s") ? strings.get(Integer.parseInt(text.strip())) : text);
    } else if (text.length() > LONGEST_NUMBER || (!isNumber() && !BARE.matcher(text).matches())) {
      throw new IOException("the cell " + reference() + " holds neither text nor a value");
    }
    NumberFormat format =
        style >= 0 && style < styles.size() ? styles.get(style) : NumberFormat.NUMBER;
    try {
      return switch (type) {
        case "", "n" -> format.text(text.strip(), book.countsFrom1904());
        case "b" -> Boolean.toString(text.equals("1") || text.equalsIgnoreCase("true"));
        case "d" ->
            format == NumberFormat.DATE ? text.replaceFirst("T00:00:00(\\.0*)?Z?$", "") : text;
        case "e" -> text;
        default -> throw new IOException("the cell " + reference() + " has an unknown type");
      };
    } catch (NumberFormatException e) {
      throw new IOException("the cell " + reference() + " should hold a number, and does not", e);
    }
  }

  private String unescaped(String text) throws IOException {
    if (!text.contains("_x")) {
      return text;
    }
    String plain =
        ESCAPE
            .matcher(text)
            .replaceAll(
                code ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(code.group(1), 16))));
    if (!UTF_8.newEncoder().canEncode(plain)) {
      throw new IOException("the cell " + reference() + " holds half a character");
    }
    return plain;
  }

  @Override
  public void close() throws IOException {
    xml.close();
  }
}
