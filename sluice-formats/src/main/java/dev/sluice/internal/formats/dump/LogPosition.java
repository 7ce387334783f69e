package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.bytes.TextFile;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The place in the binary log that mysqldump writes before the tables, often in a comment. */
final class LogPosition {
  private static final int SNIFFED = 64 << 10;
  private static final Pattern FIRST_TABLE = Pattern.compile("(?m)^(CREATE TABLE|INSERT|REPLACE) ");
  private static final Pattern OFFSET =
      Pattern.compile(
          """
          (?mx) ^(?:--\\ )? CHANGE\\ (?:MASTER|REPLICATION\\ SOURCE)\\ TO\\ .*?
          _LOG_FILE='([\\w.-]+)',\\ \\w+_LOG_POS=(\\d+)
          """);
  private static final Pattern GTIDS =
      Pattern.compile(
          """
          (?mx) ^(?:--\\ |/\\*\\ )? SET\\ (?:@@GLOBAL\\.GTID_PURGED|GLOBAL\\ gtid_slave_pos)=
          (?:/\\*!\\d+\\ '\\+'\\*/\\ )? '([\\w:,\\s-]+)'
          """);

  private LogPosition() {}

  /** Tells the user how to go on from the script, if it has a position. */
  static void note(Input script, ReadContext context) throws IOException {
    try (TextFile text = context.text(script, bytes -> {})) {
      in(new String(text.readNBytes(SNIFFED), ISO_8859_1))
          .ifPresent(
              position ->
                  context.note(
                      "%s has a position in its server's binary log. To bring the lake's tables up to date from there, run: sluice ingest mysql://HOST/DATABASE --start '%s'"
                          .formatted(script.name(), position)));
    }
  }

  /** As {@code --start} takes it. An offset is exact even where a set of GTIDs is not. */
  static Optional<String> in(String start) {
    Matcher table = FIRST_TABLE.matcher(start);
    String head = table.find() ? start.substring(0, table.start()) : start;
    Matcher offset = OFFSET.matcher(head);
    if (offset.find()) {
      return Optional.of(offset.group(1) + ":" + offset.group(2));
    }
    Matcher gtids = GTIDS.matcher(head);
    return gtids.find() ? Optional.of(gtids.group(1).replaceAll("\\s", "")) : Optional.empty();
  }
}
