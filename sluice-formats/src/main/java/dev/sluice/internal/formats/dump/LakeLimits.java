package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.definition.DefinedKeys;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.text.ValueText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says, before any table is loaded, what a lake cannot do as a dump's server did. */
public final class LakeLimits {
  private static final int MOST_SHOWN = 20;

  private LakeLimits() {}

  public static void check(List<DumpTable> tables, ReadSettings settings, Progress progress) {
    List<String> collated = new ArrayList<>();
    for (DumpTable table : tables) {
      SqlTable definition = table.definition();
      if (definition != null) {
        checkColumns(table.name(), definition, settings);
        DefinedKeys.collated(definition)
            .forEach(
                column ->
                    collated.add(
                        "%s.%s (%s)"
                            .formatted(
                                table.name(),
                                ValueText.printable(column.name()),
                                column.collation())));
        noteGenerated(table.name(), definition, progress);
      }
    }
    if (collated.isEmpty()) {
      return;
    }
    String keys =
        collated.stream().limit(MOST_SHOWN).collect(Collectors.joining(", "))
            + (collated.size() > MOST_SHOWN
                ? " and " + (collated.size() - MOST_SHOWN) + " more"
                : "");
    if (!settings.formats().dumps().keysAsBytes()) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          "Sluice cannot reproduce the collation of these key columns: %s. To compare them exactly, so that a and A differ, say --collation binary. That changes nothing for one dump of one server, which has no duplicates. Nothing was loaded."
              .formatted(keys));
    }
    progress.note("These key columns are compared exactly, not by their collation: " + keys + ".");
  }

  private static void checkColumns(SqlName name, SqlTable definition, ReadSettings settings) {
    int most = settings.reading().maxColumns();
    if (definition.columns().size() > most) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s has %d columns, over the limit of %d. Raise --max-columns."
              .formatted(name, definition.columns().size(), most));
    }
    Optional<String> unusable =
        ColumnNames.findUnusable(definition.stored().stream().map(SqlColumn::name).toList());
    if (unusable.isPresent() || definition.stored().isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          name
              + " has "
              + unusable.orElse("only generated columns. Leave it out with --only")
              + ".");
    }
    for (SqlColumn column : definition.stored()) {
      if (column.type().family() == SqlType.Family.UNKNOWN
          && !new ColumnUses(settings.shape()).isDeclared(column.name())) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "The column %s of %s has the type %s, which Sluice does not know. Load this table with --table, and give the column a type with --schema."
                .formatted(
                    ValueText.quote(column.name()), name, ValueText.quote(column.type().name())));
      }
    }
  }

  private static void noteGenerated(SqlName name, SqlTable definition, Progress progress) {
    List<String> generated =
        definition.columns().stream().filter(SqlColumn::generated).map(SqlColumn::name).toList();
    if (!generated.isEmpty()) {
      progress.note(
          "The generated columns of %s are left out: %s."
              .formatted(name, new ColumnNames(generated)));
    }
    if (!definition.keys().stream().allMatch(definition::isStored)) {
      progress.note(
          "%s has a key on a generated column or an expression, which is not checked."
              .formatted(name));
    }
  }
}
