package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.mysql.CharacterSets;
import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.io.InputStream;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Goes through a script from row to row, and follows the statements between them. */
final class Script {
  private static final Set<String> DEFINING =
      Set.of("CREATE", "ALTER", "DROP", "TRUNCATE", "DELETE");
  private static final Set<String> HARMLESS =
      Set.of(
          "LOCK",
          "UNLOCK",
          "BEGIN",
          "START",
          "COMMIT",
          "STOP",
          "CHANGE",
          "RESET",
          "FLUSH",
          "GRANT",
          "REVOKE",
          "SELECT",
          "DO",
          "SHOW",
          "ANALYZE",
          "OPTIMIZE",
          "CHECK",
          "INSTALL",
          "PREPARE",
          "DEALLOCATE");
  private static final Set<String> MODIFIERS =
      Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO");
  private static final int LONGEST_DELIMITER = 16;

  private final ScriptBytes in;
  private final ScriptLexer lexer;
  private final boolean recoded;
  private final int mostColumns;
  private final Definitions definitions;
  private Session session;
  private Start statement;
  private @Nullable Insert insert;
  private boolean amongRows;
  private boolean bareRows;

  /** Where a statement begins, with all that is needed to read on from there. */
  record Start(long offset, long line, Session session) {
    static final Start OF_FILE = new Start(0, 1, Session.START);
  }

  /** Takes the statements that make, change, empty or drop something. */
  interface Definitions {
    Definitions IGNORED = (verb, rest, session, place) -> {};

    void apply(String verb, Tokens rest, Session session, String place);
  }

  /** The text is at the start that is given. If it is recoded, it is UTF-8 whatever it says. */
  Script(
      InputStream text,
      String name,
      Start start,
      boolean recoded,
      int mostColumns,
      Definitions definitions) {
    this.in = new ScriptBytes(text, name, start.offset(), start.line());
    this.lexer = new ScriptLexer(in);
    this.recoded = recoded;
    this.mostColumns = mostColumns;
    this.definitions = definitions;
    this.session = start.session();
    this.statement = start;
  }

  RowLexer newRowLexer() {
    return new RowLexer(in, lexer, () -> session.hasBackslashEscapes());
  }

  /** The INSERT that the current row is of. */
  Insert insert() {
    return requireNonNull(insert);
  }

  long offset() {
    return in.offset();
  }

  Start statement() {
    return statement;
  }

  /** Whether the script began as mysqldump's do, and has not ended so. */
  boolean isUnfinished() {
    return lexer.awaitsClosingComment();
  }

  /** Moves to the next row, which the caller must then take with a {@link RowLexer}. */
  boolean nextRow() throws IOException {
    if (amongRows && continuesRows()) {
      return true;
    }
    amongRows = false;
    while (!amongRows && lexer.skipSpace() != ScriptBytes.END) {
      if (in.peek() == '(' && insert != null) {
        // TiDB Lightning takes rows after a semicolon for more of the same, and such files exist.
        amongRows = true;
        bareRows = true;
      } else if (!in.take(session.delimiter())) {
        statement = new Start(in.offset(), in.line(), session);
        readStatement(lexer.word());
      }
    }
    return amongRows;
  }

  private boolean continuesRows() throws IOException {
    int next = lexer.skipSpace();
    if (next == ',') {
      in.next();
      next = lexer.skipSpace();
      if (next == '(') {
        return true;
      }
    }
    if (next == ScriptBytes.END && !bareRows) {
      throw in.refusal(
          in.line(),
          "the file ends within an INSERT. Dump or copy it again if it was cut short, or else add"
              + " the semicolon");
    } else if (next != ScriptBytes.END && !in.take(session.delimiter())) {
      throw in.refusal(
          in.line(),
          lexer.word().matches("ON|AS")
              ? "ON DUPLICATE KEY UPDATE needs a server. Remove it, and choose with --on-duplicate"
              : "a comma or a semicolon must follow a row. Mend the statement, or the quotes before"
                  + " it");
    }
    return false;
  }

  private void readStatement(String verb) throws IOException {
    insert = null;
    if (verb.equals("INSERT") || verb.equals("REPLACE")) {
      insert = readInsert();
      amongRows = true;
      bareRows = false;
    } else if (verb.equals("DELIMITER")) {
      readDelimiter();
    } else if (verb.equals("SET")) {
      Tokens assignments = rest();
      if (assignments.sees("standard_conforming_strings")) {
        throw in.refusal(
            statement.line(),
            "this is a dump of PostgreSQL, whose SQL Sluice does not read. Export the tables as"
                + " CSV, or use ingest");
      }
      session =
          session
              .set(assignments)
              .orElseThrow(
                  () ->
                      in.refusal(
                          statement.line(),
                          "only a server can compute this SET, and it changes what the values after"
                              + " it mean. Write the value out"));
      checkSession();
    } else if (verb.equals("USE")) {
      session = session.using(rest().next());
    } else if (DEFINING.contains(verb)) {
      definitions.apply(verb, rest(), session, in.place(statement.line()));
    } else if (HARMLESS.contains(verb) || (verb.equals("EXECUTE") && isUnfinished())) {
      rest();
    } else {
      throw in.refusal(
          statement.line(),
          "%s is not something that a dump of MySQL holds, and only a server can run it. Load a dump of the tables as they are afterwards"
              .formatted(verb.isEmpty() ? "what stands here" : ValueText.quote(verb)));
    }
  }

  private Tokens rest() throws IOException {
    byte[] text = lexer.rest(session.delimiter(), session.hasBackslashEscapes());
    Tokens tokens =
        text.length < ScriptLexer.LONGEST_STATEMENT
            ? Tokens.of(text(text))
            : Tokens.ofStart(text(text));
    if (tokens.has("INSERT INTO", "INSERT IGNORE", "REPLACE INTO")
        && (tokens.sees("TABLE", "TABLES")
            || !tokens.has("TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "PACKAGE"))) {
      throw in.refusal(
          statement.line(), "the statement runs on into an INSERT. Add the semicolon that ends it");
    }
    return tokens;
  }

  /** Comments in a CREATE TABLE are often in no character set at all, so this never fails. */
  private String text(byte[] bytes) {
    String decoded = CharacterSets.decode(charset(), bytes, 0, bytes.length);
    return decoded != null ? decoded : new String(bytes, UTF_8);
  }

  private String charset() {
    return recoded ? "" : session.charset();
  }

  private void checkSession() {
    if (CharacterSets.isUnsafeToScan(charset())) {
      throw in.refusal(
          statement.line(),
          "the text is in %s. Name it with --encoding, or dump again as utf8mb4"
              .formatted(charset()));
    }
    try {
      session.zone();
    } catch (DateTimeException e) {
      throw in.refusal(
          statement.line(),
          "the time zone is none that Sluice knows. Write it as an offset, such as '+02:00'");
    }
  }

  private void readDelimiter() throws IOException {
    while (in.peek() == ' ' || in.peek() == '\t') {
      in.next();
    }
    StringBuilder text = new StringBuilder();
    while (in.peek() > ' ' && text.length() <= LONGEST_DELIMITER) {
      text.append((char) in.next());
    }
    if (text.isEmpty() || text.length() > LONGEST_DELIMITER) {
      throw in.refusal(
          statement.line(), "DELIMITER needs a few characters after it. Mend the line");
    }
    session = session.withDelimiter(text.toString());
  }

  private Insert readInsert() throws IOException {
    String name;
    boolean bare;
    do {
      bare = ScriptBytes.isInWord(lexer.skipSpace());
      name = text(lexer.name());
    } while (bare && MODIFIERS.contains(name.toUpperCase(Locale.ROOT)));
    SqlName table =
        lexer.skipSpace() == '.' && in.take(".")
            ? new SqlName(name, text(lexer.name()))
            : new SqlName(session.database(), name);
    List<String> columns = lexer.skipSpace() == '(' ? readColumns() : null;
    if (table.table().isEmpty() || !lexer.word().matches("VALUES?") || lexer.skipSpace() != '(') {
      throw in.peek() == ScriptBytes.END
          ? in.cutShort(statement.line(), "an INSERT")
          : in.refusal(
              statement.line(),
              "an INSERT must have VALUES and rows in brackets. Load a dump of the table, not the"
                  + " script that filled it");
    }
    return new Insert(table, columns, charset(), session.zone());
  }

  private List<String> readColumns() throws IOException {
    List<String> columns = new ArrayList<>();
    in.next();
    while (lexer.skipSpace() != ')') {
      String name = text(lexer.name());
      if (name.isEmpty() || (lexer.skipSpace() != ')' && !in.take(","))) {
        throw in.refusal(
            statement.line(),
            "the INSERT's list of columns cannot be read. Mend it, or dump the file again if it was"
                + " cut short");
      } else if (columns.size() == mostColumns) {
        throw new SluiceException(
            ErrorCode.LIMIT_EXCEEDED,
            "%s: the INSERT has more columns than the limit of %d. Raise --max-columns."
                .formatted(in.place(statement.line()), mostColumns));
      }
      columns.add(name);
    }
    in.next();
    return columns;
  }
}
