package dev.sluice.cli.internal.load;

import dev.sluice.Resources;
import dev.sluice.cells.ValueText;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.cli.internal.command.RowOutput;
import dev.sluice.cli.internal.command.Subcommand;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.text.ValueJson;
import dev.sluice.lake.Lake;
import dev.sluice.load.Conflict;
import dev.sluice.load.DatabaseLoader;
import dev.sluice.load.Loader;
import dev.sluice.sql.MySqlTarget;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code sluice conflicts}. */
@Command(
    name = "conflicts",
    description =
        "Prints the duplicates and the bad rows that a table's loads have recorded, oldest load"
            + " first.",
    footer = {
      "%nExamples:",
      "  sluice conflicts shop.orders --limit 20",
      "  sluice conflicts shop.orders --format jsonl"
    })
@SuppressWarnings("NullAway.Init")
public final class ConflictsCommand extends Subcommand {
  /** For people. */
  public static final List<String> BRIEF = List.of("kind", "row", "key or column", "why");

  /** For programs. */
  private static final List<String> FULL =
      List.of(
          "kind",
          "file",
          "line",
          "key",
          "winner_file",
          "winner_line",
          "other_file",
          "other_line",
          "column",
          "value",
          "reason",
          "text",
          "load_id");

  /**
   * The places where a formula could start. A spreadsheet that expects semicolons or tabs, as in
   * much of Europe, starts cells within a field too, whatever its quotes.
   */
  private static final Pattern BEFORE_FORMULA =
      Pattern.compile("^(?=[\\t\\r\\n])|(?<=^|[;\\t\\r\\n])(?=[\\p{Zs}\"]*+[-=+@－＝＋＠])");

  @Parameters(
      paramLabel = "DB.TABLE",
      description = "The table, or the mysql:// address that 'load --to' was given.")
  private String table;

  @Mixin private RowOutput output;

  @Override
  public Integer call() throws IOException {
    Resources resources = sluice.resources();
    if (Parsing.isMySql(table)) {
      MySqlTarget target = MySqlTarget.of(table, sluice.environment());
      print(new DatabaseLoader(target, resources).conflicts(target.table()));
      return 0;
    }
    TableIdentifier name = Lake.tableName(table);
    try (Lake lake = sluice.openLakeWith(name)) {
      print(new Loader(lake, resources).conflicts(name));
    }
    return 0;
  }

  private void print(CloseableIterable<Conflict> conflicts) throws IOException {
    try (conflicts) {
      if (output.isForPeople(sluice)) {
        output.print(sluice, "conflicts", BRIEF, conflicts, ConflictsCommand::brief);
      } else if (output.isCsv(sluice)) {
        output.print(sluice, "conflicts", FULL, conflicts, each -> asText(full(each)));
      } else {
        output.print(sluice, "conflicts", FULL, conflicts, ConflictsCommand::full);
      }
    }
  }

  /** An apostrophe has a spreadsheet take what follows as text. */
  private static List<@Nullable Object> asText(List<@Nullable Object> row) {
    row.replaceAll(
        value ->
            value == null || value instanceof Number
                ? value
                : BEFORE_FORMULA
                    .matcher(Failures.explaining(() -> ValueJson.plain(value)))
                    .replaceAll("'"));
    return row;
  }

  public static List<@Nullable Object> brief(Conflict conflict) {
    String key =
        conflict.key().entrySet().stream()
            .map(part -> part.getKey() + "=" + part.getValue())
            .collect(Collectors.joining(", "));
    String why;
    if (conflict.winner() != null) {
      why = "lost to " + place(conflict.winner());
    } else if (conflict.other() != null) {
      why = "shares its key with " + place(conflict.other());
    } else {
      why =
          (conflict.value() == null ? "" : ValueText.quote(conflict.value()) + " ")
              + conflict.reason();
    }
    return Arrays.asList(
        kind(conflict),
        place(conflict.row()),
        Objects.requireNonNullElse(conflict.column(), key),
        why);
  }

  private static String place(Conflict.Place place) {
    return place.inTable() ? "a row of the table" : place.file() + ":" + place.line();
  }

  private static String kind(Conflict conflict) {
    return conflict.kind().name().toLowerCase(Locale.ROOT);
  }

  private static List<@Nullable Object> full(Conflict conflict) {
    Conflict.Place winner = conflict.winner();
    Conflict.Place other = conflict.other();
    return Arrays.asList(
        kind(conflict),
        conflict.row().file(),
        conflict.row().line(),
        conflict.key().isEmpty() ? null : conflict.key(),
        winner == null ? null : winner.file(),
        winner == null ? null : winner.line(),
        other == null ? null : other.file(),
        other == null ? null : other.line(),
        conflict.column(),
        conflict.value(),
        conflict.reason(),
        conflict.text(),
        conflict.loadId());
  }
}
