package dev.sluice.internal.formats.csv;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.csv.RowLimit;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The first records of a file in one syntax, and where among them the table starts. */
final class FirstRecords {
  private static final int MOST_RECORDS = 60;
  private static final int MOST_TITLE_RECORDS = 20;
  private static final int LONGEST_FIELD = 256;
  private static final String VALUE = "#";
  private static final Pattern NUMBER =
      Pattern.compile(
          "(?i)[-+]?[.,]?\\d[\\d\\s.,:/'-]*+(T\\d.*|e[-+]?\\d+|Z|\\+[\\d:]+)?|true|false");
  private static final Pattern DASHES = Pattern.compile("[-+=\\s]*(--|==)[-+=\\s]*");

  private final List<Line> lines = new ArrayList<>();
  private boolean malformed;

  /** A record that is not blank. */
  record Line(long number, long last, List<String> fields) {
    long filled() {
      return fields.stream().filter(field -> !field.isBlank()).count();
    }

    String field(int number) {
      return number < fields.size() ? fields.get(number).strip() : "";
    }

    /** Whether it is the rule that SQL shells print beneath a header. */
    boolean isDashes() {
      return fields.stream().anyMatch(DASHES.asMatchPredicate())
          && DASHES.matcher(String.join("", fields)).matches();
    }
  }

  /** Reads as far as the start of the text allows. */
  FirstRecords(byte[] start, CsvSyntax syntax, int skipped, int mostFields) throws IOException {
    CsvSplitter splitter =
        new CsvSplitter(
                new ByteArrayInputStream(start), "", syntax, new RowLimit(start.length + 1, ""))
            .skippingLines(skipped);
    CsvRecords records = new CsvRecords(syntax, mostFields);
    try {
      CsvBlock block = splitter.next(start.length + 2, new Buffer(0), () -> new Buffer(0));
      if (block == null) {
        return;
      }
      records.reset(block);
    } catch (SluiceException openQuote) {
      return;
    }
    while (lines.size() < MOST_RECORDS && records.next()) {
      malformed |= records.malformedField() >= 0;
      if (!records.isBlank() && !records.hasOnlyDelimiters()) {
        lines.add(
            new Line(
                records.line(),
                records.lastLine(),
                IntStream.range(0, Math.min(mostFields, records.fieldCount()))
                    .mapToObj(
                        field ->
                            records.isQuoted(field)
                                ? records.string(field, LONGEST_FIELD).strip()
                                : records.string(field, LONGEST_FIELD))
                    .toList()));
      }
    }
  }

  List<Line> lines() {
    return lines;
  }

  /** Whether the first record has several fields, and most others have as many. */
  boolean isTable() {
    int width = lines.isEmpty() ? 0 : lines.get(0).fields().size();
    return width > 1
        && 2 * lines.stream().skip(1).filter(line -> hasWidth(line, width)).count()
            >= lines.size() - 1;
  }

  /**
   * Whether there are several records, all with the same several fields, and none has text after a
   * quote.
   */
  boolean isRegular() {
    return lines.size() > 1
        && !malformed
        && lines.get(0).filled() > 1
        && lines.stream().allMatch(line -> line.fields().size() == lines.get(0).fields().size());
  }

  /** A delimiter may end one of two lines and not the other. */
  private static boolean hasWidth(Line line, int width) {
    return line.fields().size() == width
        || (line.fields().size() == width + 1 && line.fields().get(width).isBlank());
  }

  /**
   * The header, if there is a title above it: lines with little in them, and then one of names.
   * Those must be known names, or follow a blank line, or stand above numbers or dates.
   */
  Optional<Line> headerBelowTitle(Predicate<String> isKnownName) {
    for (int at = 1; at < Math.min(lines.size(), MOST_TITLE_RECORDS); at++) {
      Line header = lines.get(at);
      List<Line> below = lines.subList(at + 1, lines.size());
      int width = header.fields().size();
      // Where every line has a blank one after it, only a wider gap counts.
      long gap = header.number() - lines.get(at - 1).last();
      boolean afterBlank =
          gap > (below.isEmpty() ? 1 : Math.min(2, below.get(0).number() - header.last()));
      boolean sparse =
          lines.subList(0, at).stream()
              .allMatch(
                  line ->
                      line.filled() < header.filled()
                          && (2 * line.filled() <= width + 1 || afterBlank));
      if (width > 1
          && sparse
          && 2 * header.filled() > width
          && header.fields().stream().noneMatch(FirstRecords::isValue)
          && 2 * below.stream().filter(line -> hasWidth(line, width)).count() >= below.size()
          && (afterBlank || isShown(at, isKnownName))) {
        return Optional.of(header);
      }
    }
    return Optional.empty();
  }

  /** Whether the last line of the title could as well be a header that lacks a name. */
  boolean titleCouldBeHeader(Line header, Predicate<String> isKnownName) {
    int at = lines.indexOf(header);
    Line title = lines.get(at - 1);
    return title.filled() > 1
        && header.fields().stream().map(String::strip).noneMatch(isKnownName)
        && (!isShown(at, isKnownName)
            || (title.filled() + 1 == header.filled()
                && title.fields().size() >= header.fields().size()));
  }

  /** Whether a record is plainly a header. */
  boolean isShown(int at, Predicate<String> isKnownName) {
    return at < lines.size()
        && lines.get(at).fields().stream().noneMatch(FirstRecords::isValue)
        && basis(at, isKnownName) == CsvLayout.Basis.SHOWN;
  }

  /** Compares a record with the columns beneath it whose values all look alike. */
  CsvLayout.Basis basis(int at, Predicate<String> isKnownName) {
    Line header = lines.get(at);
    List<Line> rows = lines.stream().skip(at + 1L).filter(row -> !row.isDashes()).toList();
    CsvLayout.Basis basis = CsvLayout.Basis.ASSUMED;
    for (int field = 0; field < header.fields().size(); field++) {
      String name = header.field(field);
      String look = commonLook(rows, field);
      // Many programs leave the column of row numbers unnamed.
      boolean fits =
          look.equals(look(name))
              || (isNull(name) && look.equals(VALUE) && (field > 0 || !name.isEmpty()));
      if (isKnownName.test(name) || (!look.isEmpty() && !fits && !isNull(name))) {
        return CsvLayout.Basis.SHOWN;
      }
      basis = !look.isEmpty() && fits ? CsvLayout.Basis.CONTRADICTED : basis;
    }
    return basis;
  }

  /** The look that at least three in four of a column's values have. Empty if there is none. */
  private static String commonLook(List<Line> rows, int field) {
    List<String> looks =
        rows.stream()
            .map(row -> row.field(field))
            .filter(text -> !isNull(text))
            .map(FirstRecords::look)
            .toList();
    return looks.stream()
        .limit(2)
        .filter(look -> 4 * Collections.frequency(looks, look) >= 3 * looks.size())
        .findFirst()
        .orElse("");
  }

  /** What values have and names lack: being a number, a date, an address or a code. */
  private static String look(String text) {
    if (isValue(text)) {
      return VALUE;
    }
    return text.matches("\\S+(@|://)\\S+")
        ? "@"
        : text.matches("\\p{Upper}+-\\d\\d+|\\p{XDigit}{8}-[-\\p{XDigit}]{27}") ? "-" : "";
  }

  private static boolean isNull(String text) {
    return text.isEmpty() || Words.isUsualNull(text);
  }

  /** Whether the text is a number, a date or a boolean, however that is written. */
  static boolean isValue(String field) {
    return NUMBER.matcher(field.strip()).matches()
        || DateText.rewriteSomehow(field.strip()) != null;
  }

  /** Whether spaces stand around any of the first record's fields, or around most of all. */
  boolean isPadded(boolean hasHeader) {
    Predicate<String> spaced = field -> field.startsWith(" ") || field.endsWith(" ");
    if (hasHeader
        && !lines.isEmpty()
        && lines.get(0).fields().stream().filter(field -> !field.isBlank()).anyMatch(spaced)) {
      return true;
    }
    List<String> later =
        lines.stream()
            .skip(hasHeader ? 1 : 0)
            .flatMap(line -> line.fields().stream().skip(1))
            .filter(field -> !field.isEmpty())
            .toList();
    return later.size() > 3 && 4 * later.stream().filter(spaced).count() >= 3L * later.size();
  }
}
