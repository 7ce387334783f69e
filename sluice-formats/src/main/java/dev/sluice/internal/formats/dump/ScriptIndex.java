package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a script once through, to learn what it defines and where each table's rows are. */
final class ScriptIndex {
  private final Input input;
  private final DumpCatalog catalog;
  private final ReadContext context;
  private final Map<DumpCatalog.Entry, Found> found = new LinkedHashMap<>();
  private final List<DumpCatalog.Entry> defined = new ArrayList<>();

  /** Gives places for plain copies. */
  interface Scratch {
    Path newFile() throws IOException;
  }

  private static final class Found {
    final Script.Start start;
    final Set<SqlName> names = new HashSet<>();
    long end;
    long rows;
    boolean statesZone = true;

    Found(Script.Start start) {
      this.start = start;
    }
  }

  ScriptIndex(Input input, DumpCatalog catalog, ReadContext context) {
    this.input = input;
    this.catalog = catalog;
    this.context = context;
  }

  /**
   * Adds to the catalog, and returns the tables that the script defines. Its tables are in the
   * database until it says otherwise.
   */
  List<DumpCatalog.Entry> read(String database, Scratch scratch) throws IOException {
    Charset named = context.settings().formats().encoding();
    Input known;
    boolean plain;
    try (TextFile text = input.text(context.progress()::advance, named)) {
      findRows(
          new Script(
              text,
              input.name(),
              new Script.Start(0, 1, Session.START.using(database)),
              named != null || !text.encoding().equals(UTF_8),
              context.settings().reading().maxColumns(),
              (verb, rest, session, place) ->
                  catalog
                      .apply(verb, rest, session, place, found::containsKey)
                      .ifPresent(defined::add)));
      plain = text.isAsStored();
      known = input.knownAs(input.recordedPath(), text.digest());
    }
    input.checkUnchanged();
    // Each table would otherwise have to decode all that comes before its rows.
    boolean copied = !plain && found.size() > 2;
    Input text = copied ? copy(scratch.newFile()) : known;
    found.forEach(
        (table, rows) ->
            table.pieces.add(
                piece(
                    known,
                    new ScriptInput.Part(
                        text,
                        plain || copied,
                        rows.start,
                        rows.end - rows.start.offset(),
                        rows.rows,
                        Set.copyOf(rows.names),
                        rows.statesZone))));
    defined.forEach(
        table ->
            table.defining =
                piece(
                    known,
                    new ScriptInput.Part(known, true, Script.Start.OF_FILE, 0, 0, Set.of(), true)));
    return defined;
  }

  private static DumpTable.Piece piece(Input known, ScriptInput.Part part) {
    return new DumpTable.Piece(known, DumpTable.Form.SQL, part);
  }

  private void findRows(Script script) throws IOException {
    RowLexer lexer = script.newRowLexer();
    Measure measure = new Measure(script);
    Script.Start statement = null;
    Found current = null;
    while (script.nextRow()) {
      if (current == null || !script.statement().equals(statement)) {
        Script.Start start = script.statement();
        statement = start;
        current =
            found.computeIfAbsent(
                catalog.entry(script.insert().table()), table -> new Found(start));
        current.names.add(script.insert().table());
        current.statesZone &= script.insert().zone() != null;
      }
      measure.bytes = 0;
      lexer.read(measure);
      current.rows++;
      current.end = script.offset();
    }
    if (script.isUnfinished() && !found.isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          input.name()
              + " begins as mysqldump's files do, but lacks their last line, \"-- Dump completed\"."
              + " Dump or copy it again. If it is a part that you cut out, remove the line that"
              + " says MySQL dump or MariaDB dump.");
    }
  }

  /** So that a quote left open is refused at the limit for a row, not at the end of the file. */
  private final class Measure implements RowLexer.Values {
    private final RowLimit limit = context.memory().rowLimit();
    private final Script script;
    private long bytes;

    Measure(Script script) {
      this.script = script;
    }

    @Override
    public void add(byte[] data, int from, int length) {
      grow(length);
    }

    @Override
    public void begin() {
      grow(Tuple.HEAD);
    }

    private void grow(int length) {
      bytes += length;
      if (bytes > limit.bytes()) {
        throw limit.exceeded(input.name() + ", in the INSERT at line " + script.statement().line());
      }
    }

    @Override
    public void end(Literal kind, int base) {}
  }

  private Input copy(Path path) throws IOException {
    try (TextFile text = context.text(input, bytes -> {})) {
      Files.copy(text, path);
    } catch (IOException e) {
      throw LocalFiles.located(path, e);
    }
    return Input.of(input.name(), path);
  }
}
