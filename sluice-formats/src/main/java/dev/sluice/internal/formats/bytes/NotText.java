package dev.sluice.internal.formats.bytes;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Names the kinds of file that must not be read as lines of text, by their first bytes. Those come
 * as a string with a character for each byte.
 */
public final class NotText {
  public static final Pattern ZIP = signature("PK(\\x03\\x04|\\x05\\x06|\\x07\\x08)");
  public static final Pattern TAR = signature(".{257}ustar(\\x00|  \\x00)");

  /** Text may start with the same letters, but has none of these bytes. */
  public static final Pattern ORC = signature("ORC.*[\\x00\\x02-\\x08]");

  /** Parquet, Avro and ORC, which are not read from start to end. */
  public static final Pattern TYPED = signature("PAR[1E]\\x15|Obj\\x01|" + ORC.pattern());

  private static final String UNPACK = "Unpack it first";
  private static final String EXPORT = "Export its rows as CSV or Parquet";
  private static final String LOAD = "Give it to sluice load, with no --format";
  private static final String IS_DOCUMENT = "If it holds a table, save that as CSV";

  /** A header such as {@code <DATE>,<OPEN>} is no markup. */
  private static final List<Kind> MARKUP =
      List.of(
          new Kind(
              "(?i)\\s*+<(!doctype"
                  + " html|html[\\s>]|(!--|head|body|table|meta|style|div).*<(tr|meta|body|table)[\\s>])",
              "HTML",
              IS_DOCUMENT),
          new Kind("MIME-Version: ", "a web page saved as MHTML", IS_DOCUMENT),
          new Kind("\\s*+<(\\?xml|[A-Za-z!][^<>]*+>(?![,;|\\t]).*(</|/>))", "XML", EXPORT));

  private static final List<Kind> BINARY =
      List.of(
          new Kind("7z\\xBC\\xAF\\x27\\x1C", "a 7z archive", UNPACK),
          new Kind("Rar!\\x1A\\x07", "a RAR archive", UNPACK),
          new Kind("\\x1F\\x9D", "compressed with compress (.Z)", UNPACK),
          new Kind("x[\\x9C\\xDA]", "compressed with zlib (.deflate)", UNPACK),
          new Kind("\\x89LZO", "compressed with lzop", UNPACK),
          new Kind("LZIP\\x01|\\x5D\\x00\\x00.{2}\\xFF{4}", "compressed with lzip or LZMA", UNPACK),
          new Kind("\\x02\\x21\\x4C\\x18", "compressed in the legacy format of LZ4", UNPACK),
          new Kind("\\x82SNAPPY", "compressed in the format of snappy-java", UNPACK),
          new Kind(
              "\\xD0\\xCF\\x11\\xE0\\xA1\\xB1",
              "an Excel workbook in the old format (.xls) or with a password, or a like document",
              "Save it as .xlsx with no password, or as CSV"),
          new Kind(
              "PK.{28}mimetypeapplication/vnd.oasis",
              "an OpenDocument file, such as .ods",
              "Save it as .xlsx or CSV"),
          new Kind(
              "PK\\x03\\x04.*(\\[Content_Types]|_rels/|docProps/|xl/)",
              "an Office document",
              "Save its rows as CSV, or give an .xlsx to sluice load"),
          new Kind(ZIP, "a zip archive", "Name it as a file, or unpack it"),
          new Kind(TAR, "a tar archive", "Name it as a file, or unpack it"),
          new Kind("PAR[1E]\\x15", "a Parquet file", LOAD),
          new Kind("Obj\\x01", "an Avro file", LOAD),
          new Kind(ORC, "an ORC file", LOAD),
          new Kind(
              "SQLite format 3\\x00", "an SQLite database", "Load what sqlite3 FILE .dump writes"),
          new Kind(
              "PGDMP", "an archive of pg_dump", "Load what pg_restore -f dump.sql FILE writes"),
          new Kind(".{8}DUCK.\\x00", "a DuckDB database", EXPORT),
          new Kind("\\x00\\x01\\x00\\x00Standard (Jet|ACE)", "an Access database", EXPORT),
          new Kind("ARROW1\\x00|FEA1\\x00|\\xFF{4}..\\x00\\x00", "an Arrow (Feather) file", EXPORT),
          new Kind("SEQ\\x06|RCF\\x01", "a SequenceFile or an RCFile of Hadoop", EXPORT),
          new Kind("\\x89HDF", "an HDF5 file", EXPORT),
          new Kind(
              "\\$FL[23]@|<stata_dta>|\\x00{12}\\xC2\\xEA\\x81",
              "a file of SPSS, Stata or SAS",
              EXPORT),
          new Kind("%PDF-\\d|\\{\\\\rtf", "a PDF or RTF document", IS_DOCUMENT),
          new Kind("\\x89PNG|\\xFF\\xD8\\xFF|GIF8[79]a", "a picture", IS_DOCUMENT));

  private record Kind(Pattern start, String what, String cure) {
    Kind(String start, String what, String cure) {
      this(signature(start), what, cure);
    }
  }

  private NotText() {}

  private static Pattern signature(String regex) {
    return Pattern.compile(regex, Pattern.DOTALL);
  }

  /** Whether it is for people to look at. */
  public static boolean isDocument(String start) {
    return Stream.concat(BINARY.stream(), MARKUP.stream())
        .anyMatch(
            kind -> kind.cure().equals(IS_DOCUMENT) && kind.start().matcher(start).lookingAt());
  }

  /** Takes bytes that have been decompressed, and not yet decoded. */
  static void refuseBinary(String name, String start) {
    Compression inner = Compression.of(start);
    if (inner != Compression.NONE) {
      throw refusal(name, "compressed twice, first with " + inner, UNPACK);
    } else if (name.matches("(?is).*\\.(br|lzo_deflate)")
        || (name.endsWith(".lz4") && start.startsWith("\0"))) {
      throw refusal(name, "compressed with Brotli, LZO or Hadoop's LZ4", UNPACK);
    }
    refuse(BINARY, name, start);
  }

  static void refuseMarkup(String name, String start) {
    refuse(MARKUP, name, start);
  }

  private static void refuse(List<Kind> kinds, String name, String start) {
    for (Kind kind : kinds) {
      if (kind.start().matcher(start).lookingAt()) {
        throw refusal(name, kind.what(), kind.cure());
      }
    }
  }

  private static SluiceException refusal(String name, String what, String cure) {
    return new SluiceException(ErrorCode.BAD_INPUT, "%s is %s. %s.".formatted(name, what, cure));
  }
}
