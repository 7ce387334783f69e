package dev.sluice.capture.internal.postgres;

import dev.sluice.Progress;
import dev.sluice.capture.internal.postgres.Catalog.Described;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.ingest.Ingestion;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the publication to the chosen tables. Once a table is published, the server fails its
 * updates and deletes unless it has a replica identity, so that is checked first.
 */
final class ChosenTables {
  private static final int MOST_NAMES_SHOWN = 5;

  private final Session session;
  private final Catalog catalog;
  private final Publication publication;
  private final Ingestion ingestion;
  private final Progress progress;

  /** By table, the generated columns that the lake was found not to have. */
  private final Map<String, List<String>> absentFromLake = new HashMap<>();

  private Set<String> noted = Set.of();
  private boolean started;

  ChosenTables(Session session, Catalog catalog, Publication publication, Ingestion ingestion) {
    this.session = session;
    this.catalog = catalog;
    this.publication = publication;
    this.ingestion = ingestion;
    this.progress = ingestion.progress();
  }

  /** The tables, without publishing any. */
  List<PostgresTable> preview() throws SQLException {
    return usable(new HashSet<>()).stream().map(Described::table).toList();
  }

  /** The tables, of which those that were locked may not be published yet. */
  List<PostgresTable> publish() throws SQLException {
    Set<String> notes = new LinkedHashSet<>();
    List<Described> usable = usable(notes);
    publication.create(usable.stream().map(Described::table).toList());
    publication.checkOptions();
    if (add(usable, notes)) {
      usable = usable(notes);
    }
    Set<String> ids = usable.stream().map(each -> each.table().id()).collect(Collectors.toSet());
    for (String member : publication.members()) {
      if (!ids.contains(member)) {
        withdraw(member, notes);
      }
    }
    notes.stream()
        .filter(note -> !noted.contains(note))
        .map(ValueText::printable)
        .forEach(progress::note);
    noted = notes;
    started = true;
    return usable.stream().map(Described::table).toList();
  }

  private List<Described> usable(Set<String> notes) throws SQLException {
    session.beginSnapshot();
    Catalog.Choice choice = catalog.choose(session);
    session.execute("COMMIT");
    List<String> leftOut = choice.leftOut();
    if (!leftOut.isEmpty()) {
      notes.add(
          "Tables that belong to an extension are left out, unless --tables names them in full: %s%s."
              .formatted(
                  leftOut.stream().limit(MOST_NAMES_SHOWN).collect(Collectors.joining(", ")),
                  leftOut.size() > MOST_NAMES_SHOWN ? " and others" : ""));
    }
    List<Described> usable = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    for (Described each : choice.chosen()) {
      PostgresTable table = each.table();
      String problem = each.problem() != null ? each.problem() : generatedInLake(each);
      if (problem == null) {
        usable.add(each);
        each.generated()
            .forEach(
                column ->
                    notes.add(
                        "The generated column %s of %s is left out, because the log does not have it."
                            .formatted(ValueText.quote(column), table.id())));
      } else if (started && table.publishedAs() == null) {
        // A migration often adds the key or the grant a moment after it makes the table.
        notes.add("A new table is not read yet. " + problem);
      } else {
        refusals.add(problem);
        if (each.endangered() && table.publishedAs() != null) {
          withdraw(table.id(), notes);
        }
      }
    }
    if (!refusals.isEmpty()) {
      notes.stream().map(ValueText::printable).forEach(progress::note);
      throw Preflight.refusal(
          ValueText.printable(refusals.get(0))
              + (refusals.size() > 1
                  ? " Other tables that cannot be read: %d.".formatted(refusals.size() - 1)
                  : ""));
    }
    return usable;
  }

  /** A query of a column that the lake lacks fails. One that the lake has would answer NULL. */
  private @Nullable String generatedInLake(Described described) {
    PostgresTable table = described.table();
    if (described.generated().equals(absentFromLake.getOrDefault(table.id(), List.of()))) {
      return null;
    }
    for (NestedField held : ingestion.knownColumns(table.lakeName())) {
      for (String column : described.generated()) {
        if (ColumnNames.fold(column).equals(ColumnNames.fold(held.name()))) {
          return "The column %s of %s is generated, so the log does not have it, and it would be NULL in %s. Drop it from the lake's table with another engine, or run ALTER TABLE %2$s ALTER %4$s DROP EXPRESSION and have a trigger fill it, or leave the table out with --exclude-tables."
              .formatted(
                  ValueText.quote(column), table.id(), table.lakeName(), Session.name(column));
        }
      }
    }
    absentFromLake.put(table.id(), described.generated());
    return null;
  }

  /**
   * Returns whether any was added. Each has its own transaction, so that none waits for another.
   */
  private boolean add(List<Described> usable, Set<String> notes) throws SQLException {
    List<Described> missing =
        usable.stream().filter(each -> each.table().publishedAs() == null).toList();
    if (!missing.isEmpty()
        && !(publication.isOwned() && missing.stream().allMatch(Described::owned))) {
      String problem =
          "Only the owner of both a table and the publication may publish it. Grant the owner's role to the user, or have a superuser run: %s."
              .formatted(publication.adding(missing.stream().map(Described::table).toList()));
      if (!started) {
        throw Preflight.refusal(ValueText.printable(problem));
      }
      notes.add("A new table is not read yet. " + problem);
      usable.removeAll(missing);
      return false;
    }
    boolean added = false;
    for (Described each : missing) {
      if (publication.alter(publication.adding(List.of(each.table())))) {
        added = true;
      } else {
        notes.add("Waiting for a lock on %s, to publish it.".formatted(each.table().id()));
      }
    }
    return added;
  }

  private void withdraw(String table, Set<String> notes) throws SQLException {
    if (!publication.isOwned() || !publication.alter(publication.dropping(table))) {
      notes.add(
          "%s is still published, and should not be. Its owner can run: %s."
              .formatted(table, publication.dropping(table)));
    }
  }
}
