package dev.sluice.internal.formats.csv;

import static org.assertj.core.api.Assertions.assertThat;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * FastCSV and Java's own formats write random tables in random dialects. Each comes back exactly,
 * or is refused.
 */
class RandomDialectsTest {
  private static final int SEEDS = Integer.getInteger("sluice.seeds", 1500);
  private static final List<String> WORDS =
      List.of(
          "oak",
          "Zoë",
          "a,b",
          "x;y",
          "p|q",
          "say \"hi\"",
          "two\nlines",
          "tab\there",
          "日本",
          "C:\\tmp",
          "12 Main St");

  @TempDir Path folder;

  private enum Holds {
    COUNT,
    MONEY,
    DAY,
    FLAG,
    TEXT,
    CODE,
    VERSION,
    LIST
  }

  /** A value as it is written, and as it must be stored if its column is not text. */
  private record Cell(String written, String typed) {}

  private static <T> T any(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** The habits of one program in one country. */
  private static final class Writer {
    final Random random;
    final char delimiter;
    final DecimalFormat money;
    final DateTimeFormatter days;
    final List<String> flags;
    final String nothing;

    Writer(Random random) {
      this.random = random;
      Locale locale =
          any(random, List.of(Locale.US, Locale.GERMANY, Locale.FRANCE, new Locale("de", "CH")));
      this.money =
          new DecimalFormat(
              any(random, List.of("0.00", "#,##0.00")), DecimalFormatSymbols.getInstance(locale));
      boolean commas = money.getDecimalFormatSymbols().getDecimalSeparator() == ',';
      this.delimiter = any(random, List.of(',', '\t', '|', commas ? ';' : ','));
      this.days =
          DateTimeFormatter.ofPattern(
              any(
                  random,
                  List.of(
                      "yyyy-MM-dd",
                      "dd.MM.yyyy",
                      "M/d/yyyy",
                      "dd/MM/yyyy",
                      "d MMM yyyy",
                      "yyyy/MM/dd")),
              Locale.US);
      this.flags =
          any(random, List.of(List.of("true", "false"), List.of("Yes", "No"), List.of("t", "f")));
      this.nothing = any(random, List.of("", "", "NULL", "\\N", "N/A"));
    }

    Cell next(Holds holds, int row) {
      int small = random.nextInt(any(random, List.of(9, 900, 90_000)));
      return switch (holds) {
        case COUNT -> same(Integer.toString(small));
        case MONEY -> {
          BigDecimal amount = BigDecimal.valueOf(small * 7L - 500, 2);
          yield new Cell(money.format(amount), amount.toPlainString());
        }
        case DAY -> {
          LocalDate day = LocalDate.of(2020, 1, 1).plusDays(random.nextInt(2000));
          yield new Cell(days.format(day), day.toString());
        }
        case FLAG -> new Cell(flags.get(small % 2), Boolean.toString(small % 2 == 0));
        case TEXT -> same(any(random, WORDS));
        case CODE -> same("%05d".formatted(small));
        case VERSION -> same("3." + (8 + row % 4));
        case LIST -> same((1 + small % 5) + "," + (7 + row % 5));
      };
    }

    private static Cell same(String text) {
      return new Cell(text, text);
    }

    String write(List<List<String>> lines) throws IOException {
      StringWriter text = new StringWriter();
      CsvWriter.CsvWriterBuilder builder =
          CsvWriter.builder()
              .fieldSeparator(delimiter)
              .lineDelimiter(any(random, List.of(LineDelimiter.LF, LineDelimiter.CRLF)));
      if (random.nextInt(4) == 0) {
        builder.quoteStrategy(QuoteStrategies.NON_EMPTY);
      }
      try (CsvWriter writer = builder.build(text)) {
        lines.forEach(writer::writeRecord);
      }
      return text.toString();
    }
  }

  @Test
  void eachTableComesBackExactlyOrIsRefused() throws IOException {
    int read = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      read += check(seed) ? 1 : 0;
    }
    assertThat(read).as("files that were not refused").isGreaterThan(SEEDS / 2);
  }

  private boolean check(int seed) throws IOException {
    Random random = new Random(seed * 7919L);
    Writer writer = new Writer(random);
    // A first column that is never NULL keeps every line a row.
    List<Holds> columns = new ArrayList<>(List.of(Holds.COUNT));
    Stream.generate(() -> any(random, List.of(Holds.values())))
        .limit(1 + random.nextInt(5))
        .forEach(columns::add);
    List<List<Cell>> rows =
        IntStream.range(0, 5 + random.nextInt(any(random, List.of(2, 40))))
            .mapToObj(row -> row(writer, columns, row))
            .toList();
    List<List<String>> lines = new ArrayList<>();
    lines.add(
        IntStream.range(0, columns.size()).mapToObj(at -> "name_" + (char) ('a' + at)).toList());
    rows.forEach(row -> lines.add(row.stream().map(Cell::written).toList()));
    addJunk(lines, random);
    String text = writer.write(lines);
    Charset marked = any(random, List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE));
    Path file = folder.resolve("a.csv");
    Files.writeString(file, random.nextBoolean() ? text : "\uFEFF" + text);
    if (random.nextInt(5) == 0) {
      Files.writeString(file, "\uFEFF" + text, marked);
    }
    Reading.Table table;
    try {
      table = new Reading().of(file);
    } catch (SluiceException refusal) {
      return false;
    }
    assertThat(table.rows()).as("seed %d:%n%s", seed, text).hasSameSizeAs(rows);
    String[] types = table.columns().split(", (?=name_)", -1);
    assertThat(types).as("seed %d:%n%s", seed, text).hasSameSizeAs(columns);
    for (int at = 0; at < rows.size() * types.length; at++) {
      Cell cell = rows.get(at / types.length).get(at % types.length);
      boolean isText = types[at % types.length].endsWith(" string");
      String stored = table.rows().get(at / types.length).get(at % types.length);
      if (cell.typed() != null || stored != null) {
        assertThat(stored)
            .as("seed %d:%n%s", seed, text)
            .isEqualTo(isText ? cell.written() : cell.typed());
      }
    }
    return true;
  }

  /** The first rows are full, so that they show what each column is. */
  private static List<Cell> row(Writer writer, List<Holds> columns, int row) {
    return IntStream.range(0, columns.size())
        .mapToObj(
            at ->
                at > 0 && row > 3 && writer.random.nextInt(6) == 0
                    ? new Cell(writer.nothing, null)
                    : writer.next(columns.get(at), row))
        .toList();
  }

  private static void addJunk(List<List<String>> lines, Random random) {
    List<String> header = lines.get(0);
    int width = header.size();
    switch (random.nextInt(24)) {
      case 0 -> lines.add(0, List.of("Report for May"));
      case 1 -> lines.add(0, Collections.nCopies(width, "Sales"));
      case 2 -> lines.add(1, Collections.nCopies(width, "kg"));
      case 3 -> lines.add(1, Collections.nCopies(width, "----"));
      case 4 -> lines.add(3, header);
      case 5 -> lines.add(IntStream.range(0, width).mapToObj(at -> at == 0 ? "All" : "").toList());
      case 6 -> lines.add(List.of("Made on Monday"));
      case 7 -> lines.remove(0);
      default -> {}
    }
  }
}
