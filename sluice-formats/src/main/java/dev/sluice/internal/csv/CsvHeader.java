package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.Utf8;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the first record of a file says.
 *
 * @param names the column names; none if the file has no records at all
 * @param line the line that it is on, after any blank ones
 * @param endsWithDelimiter whether it does, in which case the rows may too
 */
public record CsvHeader(byte delimiter, List<String> names, long line, boolean endsWithDelimiter) {
  private static final List<Character> DELIMITERS = List.of(',', '\t', ';', '|');
  private static final Pattern TAB_SEPARATED = Pattern.compile("(?is).*\\.(tsv|tab)(\\.\\w+)?");
  private static final int SNIFFED = 16 << 10;
  private static final int LONGEST_NAME = 1024;

  /**
   * Reads the header from the start of a stream.
   *
   * @param delimiter the one to use, or null to take a tab if the name says TSV, and else the
   *     commonest of comma, tab, semicolon and bar
   */
  public static CsvHeader read(
      InputStream stream,
      String file,
      @Nullable Character delimiter,
      RowLimit limit,
      int mostColumns)
      throws IOException {
    PushbackInputStream in = new PushbackInputStream(stream, SNIFFED);
    byte[] start = in.readNBytes(SNIFFED);
    in.unread(start);
    byte separator = (byte) (delimiter != null ? delimiter.charValue() : sniff(file, start));
    CsvSplitter splitter = new CsvSplitter(in, file, CsvSyntax.standard(separator), limit);
    CsvRecords records = new CsvRecords(CsvSyntax.standard(separator), mostColumns);
    Buffer small = new Buffer(SNIFFED);
    CsvBlock block;
    while ((block = splitter.next(SNIFFED, small, () -> new Buffer(2 * SNIFFED))) != null) {
      records.reset(block);
      while (records.next()) {
        if (!records.isBlank()) {
          boolean trailing =
              records.fieldCount() > 1
                  && records.dropTrailingDelimiters(records.fieldCount() - 1, 1);
          return new CsvHeader(
              separator, names(records, file, mostColumns), records.line(), trailing);
        }
      }
    }
    return new CsvHeader(separator, List.of(), Long.MAX_VALUE, false);
  }

  private static char sniff(String file, byte[] start) {
    return likelyDelimiters(file, start).get(0);
  }

  /**
   * A tab alone if the name says TSV. Otherwise the usual ones, the commonest in the first line
   * first.
   */
  public static List<Character> likelyDelimiters(String file, byte[] start) {
    if (TAB_SEPARATED.matcher(file).matches()) {
      return List.of('\t');
    }
    String firstLine =
        new String(start, ISO_8859_1)
            .replaceAll("\"[^\"]*\"", "q")
            .lines()
            .filter(line -> !line.isEmpty())
            .findFirst()
            .orElse("");
    return DELIMITERS.stream()
        .sorted(
            Comparator.comparingLong(
                candidate -> -firstLine.chars().filter(c -> c == candidate).count()))
        .toList();
  }

  /**
   * The text of each field, without spaces around it. Refuses a record that cannot name columns.
   */
  public static List<String> fields(CsvRecords header, String file, int mostColumns) {
    String place = file + ", line " + header.line() + ": ";
    if (header.fieldCount() > mostColumns) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%sthe header has %d columns, over the limit of %d. Raise --max-columns."
              .formatted(place, header.fieldCount(), mostColumns));
    }
    if (!Utf8.isValid(header.text(), header.recordStart(), header.recordEnd())) {
      throw refusal(place + "the header is not valid UTF-8. " + DecodedText.ENCODING_CURE + ".");
    }
    if (header.malformedField() >= 0) {
      throw refusal(
          "%sthe header has text after a closing quote in %s. Mend it, or name the --delimiter."
              .formatted(
                  place, ValueText.quote(header.string(header.malformedField(), LONGEST_NAME))));
    }
    List<String> fields = new ArrayList<>();
    for (int field = 0; field < header.fieldCount(); field++) {
      fields.add(header.string(field, LONGEST_NAME).strip());
      if (fields.get(field).indexOf(0) >= 0) {
        throw refusal(
            column(header, file, field)
                + " holds NUL bytes. If the file is UTF-16, say --encoding UTF-16LE or UTF-16BE.");
      } else if (header.end(field) - header.start(field) > LONGEST_NAME) {
        throw refusal(
            column(header, file, field)
                + " is over 1024 bytes long. The first row must name the columns.");
      }
    }
    return fields;
  }

  private static List<String> names(CsvRecords header, String file, int mostColumns) {
    List<String> names = fields(header, file, mostColumns);
    Set<String> seen = new HashSet<>();
    for (int field = 0; field < names.size(); field++) {
      String name = names.get(field);
      if (name.isEmpty()) {
        throw refusal(
            column(header, file, field)
                + " needs a name. The first row must name every column, with no title above it.");
      } else if (!seen.add(name.toLowerCase(Locale.ROOT))) {
        throw refusal(
            column(header, file, field)
                + " repeats the name "
                + ValueText.quote(name)
                + ". Rename one of them.");
      }
    }
    return List.copyOf(names);
  }

  private static String column(CsvRecords header, String file, int field) {
    return "%s, line %d: column %d of the header".formatted(file, header.line(), field + 1);
  }

  private static SluiceException refusal(String message) {
    return new SluiceException(ErrorCode.BAD_INPUT, message);
  }
}
