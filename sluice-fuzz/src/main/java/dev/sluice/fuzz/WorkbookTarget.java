package dev.sluice.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The XML of a workbook, a line for each part. It is zipped here, so that its checksums hold. */
public final class WorkbookTarget {
  private static final List<String> PARTS =
      List.of(
          "xl/sheet.xml",
          "xl/styles.xml",
          "xl/strings.xml",
          "xl/workbook.xml",
          "xl/_rels/workbook.xml.rels",
          "_rels/.rels");

  private WorkbookTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    String[] lines = new String(content, ISO_8859_1).split("\n", PARTS.size());
    ByteArrayOutputStream workbook = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(workbook)) {
      for (int part = 0; part < lines.length; part++) {
        zip.putNextEntry(new ZipEntry(PARTS.get(part)));
        zip.write(lines[part].getBytes(ISO_8859_1));
      }
    }
    Reading.checkAny(workbook.toByteArray());
  }
}
