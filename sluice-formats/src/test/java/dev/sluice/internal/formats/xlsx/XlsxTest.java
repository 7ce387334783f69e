package dev.sluice.internal.formats.xlsx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Reading;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Workbooks that a library wrote, and hand-written sheets for what that cannot write. */
class XlsxTest {
  private static final String HEADER = "<row><c t='inlineStr'><is><t>v</t></is></c></row>";

  @TempDir Path folder;
  private final Reading reading = new Reading();
  private final Map<String, String> parts = new LinkedHashMap<>();

  private Path written(Consumer<org.dhatim.fastexcel.Workbook> filler) throws IOException {
    Path path = folder.resolve("book");
    try (OutputStream out = Files.newOutputStream(path);
        org.dhatim.fastexcel.Workbook book =
            new org.dhatim.fastexcel.Workbook(out, "test", "1.0")) {
      filler.accept(book);
    }
    return path;
  }

  private static void row(Worksheet sheet, int row, Object... values) {
    for (int at = 0; at < values.length; at++) {
      int column = at + 1;
      if (values[at] instanceof Number number) {
        sheet.value(row, column, number);
      } else if (values[at] instanceof Boolean truth) {
        sheet.value(row, column, truth);
      } else if (values[at] instanceof LocalDate day) {
        sheet.value(row, column, day);
        sheet.style(row, column).format("dd/mm/yyyy").set();
      } else if (values[at] instanceof LocalDateTime time) {
        sheet.value(row, column, time);
        sheet.style(row, column).format("m/d/yy h:mm").set();
      } else {
        sheet.value(row, column, (String) values[at]);
      }
    }
  }

  /** Style 1 has the format. Parts that the test has set already are kept. */
  private Path byHand(String rows, String format, String properties) throws IOException {
    String related = "<Relationship Id='%s' Type='x/%<s' Target='%s'/>";
    parts.put(
        "_rels/.rels", "<R>" + related.formatted("officeDocument", "xl/workbook.xml") + "</R>");
    parts.put(
        "xl/_rels/workbook.xml.rels",
        Stream.of("worksheet", "styles", "sharedStrings")
            .map(type -> related.formatted(type, "/xl/" + type + ".xml"))
            .collect(Collectors.joining("", "<R>", "</R>")));
    parts.put(
        "xl/workbook.xml",
        "<workbook>%s<sheets><sheet name='a' id='worksheet'/></sheets></workbook>"
            .formatted(properties));
    parts.put(
        "xl/styles.xml",
        "<s><numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts><cellXfs><xf/><xf numFmtId='164'/></cellXfs></s>"
            .formatted(format));
    parts.putIfAbsent("xl/sharedStrings.xml", "<sst/>");
    parts.put("xl/worksheet.xml", "<worksheet><sheetData>" + rows + "</sheetData></worksheet>");
    Path path = folder.resolve("book.xlsx");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(path))) {
      for (Map.Entry<String, String> part : parts.entrySet()) {
        zip.putNextEntry(new ZipEntry(part.getKey()));
        zip.write(part.getValue().getBytes(UTF_8));
      }
    }
    return path;
  }

  private Path cell(String xml) throws IOException {
    return byHand(HEADER + "<row>" + xml + "</row>", "General", "");
  }

  private void assertRefused(Path file, ErrorCode code, String why) {
    assertThatThrownBy(() -> reading.of(file))
        .isInstanceOfSatisfying(SluiceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(why);
  }

  @Test
  void cellsKeepTheirTypesWhereverTheTableStarts() throws IOException {
    LocalDate day = LocalDate.of(2025, 3, 4);
    Reading.Table table =
        reading.of(
            written(
                book -> {
                  book.newWorksheet("empty");
                  Worksheet sheet = book.newWorksheet("data");
                  row(sheet, 2, "id", "code", "note", "price", "paid", "day", "at");
                  row(sheet, 3, 1, "12", " a,\"b\"\nc ", 0.3, true, day, day.atTime(10, 30));
                  row(sheet, 5, 2, "7", "NULL", 1.234, false, null, day.atStartOfDay());
                }));
    assertThat(table.columns())
        .isEqualTo(
            "id long, code string, note string, price decimal(18, 3), paid boolean, day date, at"
                + " timestamp");
    assertThat(table.lines())
        .containsExactly(
            "1|12| a,\"b\"\nc |0.300|true|2025-03-04|2025-03-04T10:30:00",
            "2|7|NULL|1.234|false|NULL|2025-03-04T00:00:00");
  }

  @Test
  void noFilledSheetIsPassedOver() throws IOException {
    Path file =
        written(
            book -> {
              for (String name : List.of("North", "South")) {
                Worksheet sheet = book.newWorksheet(name);
                row(sheet, 0, "id", "region");
                row(sheet, 1, 1, name);
              }
            });
    assertRefused(file, ErrorCode.BAD_INPUT, "\"North\", \"South\". Choose one with sheet(");
    reading.sheet = "south";
    assertThat(reading.of(file).lines()).containsExactly("1|South");
    reading.sheet = "West";
    assertRefused(file, ErrorCode.BAD_INPUT, "has no sheet \"West\"");
  }

  @Test
  void aTitleAndATotalAreNoRows() throws IOException {
    Path file =
        written(
            book -> {
              Worksheet sheet = book.newWorksheet("report");
              row(sheet, 0, "Sales in March");
              row(sheet, 2, "day", "item", "amount");
              for (int day = 1; day <= 3; day++) {
                row(sheet, 2 + day, LocalDate.of(2025, 3, day), "bolt", 5);
              }
              row(sheet, 6, "Total", null, 15);
            });
    assertRefused(file, ErrorCode.BAD_INPUT, "skipFooter(");
    reading.csv = CsvChoices.NONE.withSkipFooter(1);
    Reading.Table table = reading.of(file);
    assertThat(table.columns()).isEqualTo("day date, item string, amount long");
    assertThat(table.rows()).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          General | 1.1000000000000001 | false | 1.1
          General | 0.30000000000000004 | false | 0.30000000000000004
          General | 0.66666666666666663 | false | 0.6666666666666666
          General | 1234567890123456789 | false | 1234567890123456789
          General | 1.2345678901234501E+18 | false | 1234567890123450000
          0.00E+00 | 9.9999999999999995E-8 | false | 0.0000001
          0.0 "days";[Red]-0.0 | 2.25 | false | 2.25
          [$-F800]dddd, mmmm dd, yyyy | 45720 | false | 2025-03-04
          mmm | 44258 | true | 2025-03-04
          yyyy-mm-dd | 59 | false | 1900-02-28
          yyyy-mm-dd | 60 | false | 1900-02-29
          yyyy-mm-dd | 45720.75 | false | 2025-03-04T18:00:00
          yyyy-mm-dd hh:mm:ss.000 | 45720.999999999993 | false | 2025-03-05T00:00:00
          h:mm AM/PM | 0.57291666666666663 | false | 13:45:00
          [h]:mm | 1.5 | false | 36:00:00
          """)
  void aNumberMeansWhatItsFormatSays(String format, String stored, boolean from1904, String value)
      throws IOException {
    Path file =
        byHand(
            HEADER + "<row><c s='1'><v>" + stored + "</v></c></row>",
            format,
            "<workbookPr date1904='" + from1904 + "'/>");
    assertThat(reading.of(file).lines()).containsExactly(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          <c><f>1+1</f><v>2</v></c> | 2
          <c t='b'><f>1=1</f><v>1</v></c> | true
          <c t='str'><f>A1</f><v>a_x0009_b_x005F_x0041_</v></c> | a\tb_x0041_
          <c t='e'><f>1/0</f><v>#DIV/0!</v></c> | #DIV/0!
          <c t='d'><v>2025-03-04T10:30:00</v></c> | 2025-03-04T10:30:00
          <c t='inlineStr'><is><r><t>東</t></r><r><t>京&amp;</t></r><rPh><t>とう</t></rPh></is></c> | 東京&
          """)
  void everyKindOfCellIsRead(String xml, String value) throws IOException {
    assertThat(reading.of(cell(xml)).lines()).containsExactly(value);
  }

  @Test
  void anEmptyResultAndNotAvailableAreNullAmongNumbers() throws IOException {
    String rows =
        Stream.of("<c><v>1</v>", "<c t='str'><f>B1</f><v/>", "<c t='e'><v>#N/A</v>", "<c><v>2</v>")
            .collect(Collectors.joining("</c></row><row>", "<row>", "</c></row>"));
    assertThat(reading.of(byHand(HEADER + rows, "General", "")).lines())
        .containsExactly("1", "NULL", "NULL", "2");
  }

  @Test
  void aFormulaThatWasNeverCalculatedIsRefused() throws IOException {
    assertRefused(
        cell("<c r='AB2'><f>1+1</f><v/></c>"), ErrorCode.BAD_INPUT, "cell AB2: the formula");
    assertRefused(
        byHand(
            HEADER + "<row><c><f>1+1</f><v>0</v></c></row>", "0", "<calcPr fullCalcOnLoad='1'/>"),
        ErrorCode.BAD_INPUT,
        "has not been calculated");
  }

  @Test
  void aWorkbookPastALimitIsRefused() throws IOException {
    String large = "x".repeat(1_000_000);
    assertRefused(cell("<c r='XFE2'><v>1</v></c>"), ErrorCode.LIMIT_EXCEEDED, "Excel's limit");
    assertRefused(cell("<!--" + large + large + "-->"), ErrorCode.LIMIT_EXCEEDED, "over 1 MiB");
    parts.put(
        "xl/sharedStrings.xml", "<sst>" + ("<si><t>" + large + "</t></si>").repeat(30) + "</sst>");
    assertRefused(cell("<c/>"), ErrorCode.LIMIT_EXCEEDED, "Raise the memory");
  }

  @ParameterizedTest
  @CsvSource({"2000000000, LIMIT_EXCEEDED, maxExpansion()", "10, BAD_INPUT, the zip's directory"})
  void aSheetIsHeldToTheSizeThatItClaims(int size, ErrorCode code, String why) throws IOException {
    Path file = cell("<c><v>1</v></c>");
    byte[] zip = Files.readAllBytes(file);
    int directoryEntry = new String(zip, ISO_8859_1).lastIndexOf("PK\1\2");
    Bytes.writeInt(zip, directoryEntry + 24, size);
    assertRefused(Files.write(file, zip), code, why);
  }

  @Test
  void entitiesAreNotExpanded() throws IOException {
    parts.put(
        "xl/sharedStrings.xml", "<!DOCTYPE sst [<!ENTITY a 'b'>]><sst><si><t>&a;</t></si></sst>");
    assertRefused(cell("<c t='s'><v>0</v></c>"), ErrorCode.BAD_INPUT, "not well-formed");
  }
}
