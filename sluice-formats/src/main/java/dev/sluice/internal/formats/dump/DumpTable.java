package dev.sluice.internal.formats.dump;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.definition.DefinedKeys;
import dev.sluice.internal.mysql.SqlTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table of a dump: its definition, if the dump has it, and the files with its rows. */
public record DumpTable(
    SqlName name, @Nullable SqlTable definition, Session definedIn, Map<Input, Piece> pieces) {

  /** How a file has its rows. */
  enum Form {
    SQL,
    DELIMITED,
    /** As any file outside a dump may. */
    ORDINARY
  }

  /** One file's share. The part is null if that is all of it. */
  record Piece(Input input, Form form, ScriptInput.@Nullable Part part) {}

  /** Its name, without that of its database. */
  public String tableName() {
    return name.table();
  }

  /** In input order. */
  public List<Input> inputs() {
    return List.copyOf(pieces.keySet());
  }

  Piece pieceOf(Input input) {
    return requireNonNull(pieces.get(input));
  }

  /** The key columns whose collation Sluice cannot reproduce, as a message names them. */
  public List<String> collatedKeys() {
    return definition == null
        ? List.of()
        : DefinedKeys.collated(definition).stream()
            .map(
                column ->
                    "%s.%s (%s)"
                        .formatted(name, ValueText.printable(column.name()), column.collation()))
            .toList();
  }

  /** Whether its rows are all in one dump of one server, so that no two of them share a key. */
  boolean isOfOneServer() {
    return pieces.size() == 1 && parts().anyMatch(ScriptInput.Part::isOneDump);
  }

  /** Its shares of the scripts that were read through. */
  Stream<ScriptInput.Part> parts() {
    return pieces.values().stream().flatMap(piece -> Stream.ofNullable(piece.part()));
  }

  /** Whether the input is for {@link SqlFormat}. */
  public boolean isDumped(Input input) {
    return pieceOf(input).form() != Form.ORDINARY;
  }
}
