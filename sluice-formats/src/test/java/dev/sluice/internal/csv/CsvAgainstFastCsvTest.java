package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.Values;
import dev.sluice.load.CsvOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class CsvAgainstFastCsvTest {
  private static final RowLimit LIMIT = new RowLimit(1 << 20, "--max-row-size");
  private static final List<String> BREAKS = List.of("\n", "\r\n", "\r");

  private record Parsed(long line, List<String> fields) {}

  private static String randomCsv(Random random, char delimiter) {
    List<String> plain = List.of("a", "12345678", " ", "é", "漢", "x\"", "\\", "\u0001", "+");
    List<String> inQuotes = List.of("a", "\"\"", "" + delimiter, "\n", "\r\n", "1234567", "😀");
    StringBuilder csv = new StringBuilder();
    for (int rows = 1 + random.nextInt(12); rows > 0; rows--) {
      for (int fields = 1 + random.nextInt(5); fields > 0; fields--) {
        String quote = random.nextInt(3) == 0 ? "\"" : "";
        List<String> pieces = quote.isEmpty() ? plain : inQuotes;
        csv.append(quote);
        random
            .ints(random.nextInt(5), 0, pieces.size())
            .forEach(piece -> csv.append(pieces.get(piece)));
        csv.append(quote).append(fields > 1 ? "" + delimiter : "");
      }
      csv.append(rows > 1 || random.nextBoolean() ? BREAKS.get(random.nextInt(3)) : "");
    }
    return csv.toString();
  }

  /** Each block is parsed by a reader of its own, as it would be by another thread. */
  private static List<Parsed> parse(String csv, char delimiter, int blockSize, RowLimit limit)
      throws IOException {
    CsvSplitter splitter =
        new CsvSplitter(
            new ByteArrayInputStream(csv.getBytes(UTF_8)),
            "test.csv",
            standard((byte) delimiter),
            limit);
    List<Parsed> parsed = new ArrayList<>();
    Buffer small = new Buffer(blockSize);
    CsvBlock block;
    while ((block = splitter.next(blockSize, small, () -> new Buffer(0))) != null) {
      CsvRecords records = new CsvRecords(standard((byte) delimiter), 10);
      records.reset(block);
      CsvRecords skipping = new CsvRecords(standard((byte) delimiter), 0);
      skipping.reset(block);
      while (records.next()) {
        assertThat(skipping.skip()).isTrue();
        assertThat(bounds(skipping)).as(csv).isEqualTo(bounds(records));
        List<String> fields = new ArrayList<>();
        for (int field = 0; field < records.fieldCount(); field++) {
          fields.add(field == records.malformedField() ? "MALFORMED" : text(records, field));
        }
        parsed.add(new Parsed(records.line(), fields));
      }
      assertThat(skipping.skip()).isFalse();
      assertThat(skipping.fieldCount()).isEqualTo(records.fieldCount());
    }
    return parsed;
  }

  private static List<Object> bounds(CsvRecords record) {
    return List.of(
        record.line(),
        record.lastLine(),
        record.recordStart(),
        record.recordEnd(),
        record.isBlank());
  }

  private static String text(CsvRecords records, int field) {
    if (!records.isQuoted(field)) {
      return records.string(field, Integer.MAX_VALUE);
    }
    Buffer cell = new Buffer(0);
    records.addUnescaped(field, cell);
    return (String) Values.read(Types.StringType.get(), cell.array(), 0);
  }

  @Test
  void agreesAtEveryBlockSize() throws IOException {
    for (int seed = 0; seed < 400; seed++) {
      char delimiter = seed % 4 == 0 ? '\t' : ',';
      String csv = randomCsv(new Random(seed), delimiter);
      List<Parsed> expected = new ArrayList<>();
      try (CsvReader<CsvRecord> oracle =
          CsvReader.builder()
              .fieldSeparator(delimiter)
              .skipEmptyLines(false)
              .allowExtraFields(true)
              .allowMissingFields(true)
              .ofCsvRecord(csv)) {
        oracle.forEach(
            record -> expected.add(new Parsed(record.getStartingLineNumber(), record.getFields())));
      }
      for (int blockSize = 1; blockSize <= csv.getBytes(UTF_8).length + 1; blockSize++) {
        assertThat(parse(csv, delimiter, blockSize, LIMIT))
            .as("seed %d, block size %d", seed, blockSize)
            .isEqualTo(expected);
      }
    }
  }

  /** Not asked of FastCSV, which reads this as the one record x, y. */
  @Test
  void aLoneCarriageReturnInQuotesIsText() throws IOException {
    for (int blockSize = 1; blockSize < 12; blockSize++) {
      assertThat(parse("x,\"a\rb\"\ny\n", ',', blockSize, LIMIT))
          .containsExactly(new Parsed(1, List.of("x", "a\rb")), new Parsed(3, List.of("y")));
    }
  }

  @Test
  void splitterAndParserAgreeOnMalformedText() throws IOException {
    Random random = new Random(1);
    int withFaults = 0;
    for (int round = 0; round < 2000; round++) {
      String csv =
          random
              .ints(14, 0, 6)
              .mapToObj(i -> "\"\",a\n\r".substring(i, i + 1))
              .collect(Collectors.joining());
      Set<String> outcomes = new HashSet<>();
      for (int blockSize = 1; blockSize < 16; blockSize++) {
        try {
          outcomes.add(parse(csv, ',', blockSize, LIMIT).toString());
        } catch (SluiceException e) {
          outcomes.add(e.getMessage());
        }
      }
      assertThat(outcomes).as(csv).hasSize(1);
      withFaults += outcomes.toString().contains("MALFORMED") ? 1 : 0;
    }
    assertThat(withFaults).isGreaterThan(100);
  }

  @Test
  void aRowOfExactlyTheLimitPassesTheSplitter() throws IOException {
    for (int blockSize = 1; blockSize < 30; blockSize++) {
      for (String end : BREAKS) {
        assertThat(parse("x".repeat(20) + end + "y", ',', blockSize, new RowLimit(20, "it")))
            .hasSize(2);
      }
    }
  }

  private static CsvSyntax standard(byte delimiter) {
    return new CsvSyntax(delimiter, '"', CsvOptions.Dialect.RFC4180, false);
  }
}
