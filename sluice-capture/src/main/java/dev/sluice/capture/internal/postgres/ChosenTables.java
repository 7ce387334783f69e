package dev.sluice.capture.internal.postgres;

import dev.sluice.Progress;
import dev.sluice.capture.internal.postgres.Catalog.Described;
import dev.sluice.internal.text.ValueText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps the publication to the chosen tables. Once a table is published, the server fails its
 * updates and deletes unless it has a replica identity, so that is checked first.
 */
final class ChosenTables {
  private final Session session;
  private final Catalog catalog;
  private final Publication publication;
  private final Progress progress;
  private Set<String> noted = Set.of();
  private boolean started;

  ChosenTables(Session session, Catalog catalog, Publication publication, Progress progress) {
    this.session = session;
    this.catalog = catalog;
    this.publication = publication;
    this.progress = progress;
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
    List<Described> chosen = catalog.chosen(session);
    session.execute("COMMIT");
    List<Described> usable = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    for (Described each : chosen) {
      PostgresTable table = each.table();
      if (each.problem() == null) {
        usable.add(each);
        each.generated()
            .forEach(
                column ->
                    notes.add(
                        "The generated column %s of %s is left out, because the log does not have it."
                            .formatted(ValueText.quote(column), table.id())));
      } else if (started && table.publishedAs() == null) {
        // A migration often adds the key or the grant a moment after it makes the table.
        notes.add("A new table is not read yet. " + each.problem());
      } else {
        refusals.add(each.problem());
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
