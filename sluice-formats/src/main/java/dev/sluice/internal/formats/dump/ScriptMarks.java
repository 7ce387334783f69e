package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.bytes.TextFile;
import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.load.CsvOptions;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells whose SQL a script is, by the first words in it that only one server knows. */
final class ScriptMarks {
  private static final int SNIFFED = 64 << 10;

  /** The comments with which tools begin a dump. Nothing else in a comment counts. */
  private static final Pattern HEADING =
      Pattern.compile("-- (PostgreSQL database|MySQL dump|MariaDB dump|phpMyAdmin)");

  private static final Pattern MARK =
      Pattern.compile(
          """
          (?imx)
          (?<mysql> ` | /\\*M?! | ^\\# | --\\ (MySQL|MariaDB|phpMyAdmin) | \\b(ENGINE\\s*=
            | (AUTO_INCREMENT | UNSIGNED | INSERT\\s+IGNORE | LOCK\\s+TABLES | SET\\s+NAMES | sql_mode
              | FOREIGN_KEY_CHECKS | ^DELIMITER | CHARSET | _binary | _?utf8mb4\\w* | TINYTEXT
              | MEDIUM(INT|TEXT|BLOB) | LONG(TEXT|BLOB))\\b))
          | (?<postgres> --\\ PostgreSQL | :: | ^\\\\(restrict|connect) | \\bE'' | \\w\\s+(bytea|jsonb|timestamptz|bigserial)\\b
            | \\b(standard_conforming_strings | client_encoding | search_path | pg_catalog | FROM\\s+stdin
              | character\\s+varying | with(out)?\\s+time\\s+zone | CREATE\\s+(EXTENSION|DOMAIN))\\b)
          | (?<sqlite> ^(PRAGMA\\s | BEGIN\\s+TRANSACTION;)
            | \\b(AUTOINCREMENT | sqlite_sequence | WITHOUT\\s+ROWID | INSERT\\s+OR)\\b)
          | (?<sqlserver> ^GO[\\ \\t]*$ | \\bdbo\\]?\\. | \\bSET\\s+(IDENTITY_INSERT|ANSI_NULLS|NOCOUNT)\\b | \\bUSE\\s+\\[)
          | (?<brackets> \\b(INSERT|INTO|TABLE|EXISTS)\\s+\\[)
          | (?<oracle> ^REM\\s | \\b(SET\\s+DEFINE | N?VARCHAR2 | INSERT\\s+ALL)\\b | \\bTO_DATE\\s*\\()
          """);

  private ScriptMarks() {}

  /**
   * The dialect that the user names, or else the one that the script shows, or else the usual one.
   * Refuses SQL that Sluice does not read.
   */
  static SqlDialect dialect(Input input, ReadContext context, SqlDialect usual) throws IOException {
    CsvOptions.Dialect named = context.csv().rules();
    if (named != CsvOptions.Dialect.RFC4180) {
      return named == CsvOptions.Dialect.MYSQL ? SqlDialect.MYSQL : SqlDialect.POSTGRES;
    }
    Matcher mark;
    try (TextFile text = context.text(input, bytes -> {})) {
      mark = MARK.matcher(bare(new String(text.readNBytes(SNIFFED), ISO_8859_1)));
    }
    if (!mark.find()) {
      return usual;
    } else if (mark.group("mysql") != null) {
      return SqlDialect.MYSQL;
    } else if (mark.group("postgres") != null) {
      return SqlDialect.POSTGRES;
    } else if (mark.group("sqlite") != null) {
      return SqlDialect.SQLITE;
    }
    throw new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s is %s, which Sluice does not read: it has %s. Export the tables as CSV%s."
            .formatted(
                input.name(),
                mark.group("oracle") != null ? "Oracle's SQL" : "SQL Server's SQL",
                ValueText.quote(mark.group().strip()),
                mark.group("brackets") != null
                    ? ". If it is for SQLite, run it there and load what .dump writes"
                    : ""));
  }

  /**
   * The text without its comments and what its quotes hold. It ends at a backslash within quotes,
   * after which the dialects disagree on where they close.
   */
  private static String bare(String text) {
    StringBuilder bare = new StringBuilder();
    int at = 0;
    while (at < text.length()) {
      char next = text.charAt(at);
      if (next == '\'' || next == '"') {
        int end = after(text, String.valueOf(next), at + 1);
        bare.append(next).append(next);
        at = text.substring(at, end).contains("\\") ? text.length() : end;
      } else if (text.startsWith("--", at)) {
        Matcher heading = HEADING.matcher(text).region(at, text.length());
        bare.append(heading.lookingAt() ? heading.group() : "").append('\n');
        at = after(text, "\n", at);
      } else if (text.startsWith("/*", at)
          && !text.startsWith("/*!", at)
          && !text.startsWith("/*M!", at)) {
        bare.append(' ');
        at = after(text, "*/", at + 2);
      } else {
        bare.append(next);
        at++;
      }
    }
    return bare.toString();
  }

  private static int after(String text, String mark, int from) {
    int found = text.indexOf(mark, from);
    return found < 0 ? text.length() : found + mark.length();
  }
}
