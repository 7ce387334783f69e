package dev.sluice.ingest.internal.debezium;

import dev.sluice.cells.ValueText;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.internal.BaseIngestion;
import dev.sluice.ingest.internal.Origins;
import dev.sluice.internal.formats.events.Event;
import dev.sluice.internal.json.JsonText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Finds the table in the lake for each event. */
public final class Routes {
  private final Ingestion ingestion;
  private final Function<TableIdentifier, TableEvents> newTable;
  private final Map<String, Optional<Route>> bySource = new HashMap<>();
  private final Map<TableIdentifier, TableEvents> tables = new HashMap<>();
  private final Origins origins;

  /** Where the events of one of the source's tables go. The origin is its name there. */
  record Route(String origin, TableEvents table, Origins origins) {
    /** Whether the rows of several of the source's tables have gone to the same table. */
    boolean isShared() {
      return origins.of(table.name()).size() > 1;
    }
  }

  Routes(Ingestion ingestion, Function<TableIdentifier, TableEvents> newTable) {
    this.ingestion = ingestion;
    this.origins = ((BaseIngestion) ingestion).origins();
    this.newTable = newTable;
  }

  /** The lake's name for a source's table. The schema is null where the source has none. */
  public static TableIdentifier lakeName(String database, @Nullable String schema, String table) {
    return TableIdentifier.of(
        schema == null || schema.isEmpty() || schema.equals("public")
            ? database
            : database + "_" + schema,
        table);
  }

  /** Empty if the options leave the event's table out. */
  Optional<Route> find(Event event) {
    Optional<Route> known = bySource.get(event.origin());
    if (known != null) {
      return known;
    }
    Optional<Route> found = route(event.name(0), event.name(1), event.name(2));
    bySource.put(event.origin(), found);
    return found;
  }

  /**
   * The same, for the tables whose rows a record of DDL removes.
   *
   * @param onlyIfFed whether to leave out a table that no event has named
   */
  List<Route> find(Truncation statement, Event record, boolean onlyIfFed) {
    boolean hasSchemas = record.name(1) != null;
    String qualifier = statement.qualifier();
    String database = hasSchemas || qualifier == null ? record.ddlDatabase() : qualifier;
    String schema = hasSchemas && qualifier != null ? qualifier : record.name(1);
    String prefix = database + "." + (schema == null ? "" : schema + ".");
    Set<String> fed = origins.tables().keySet();
    String table = statement.table();
    Stream<String> named =
        table == null
            ? fed.stream()
                .filter(origin -> origin.startsWith(prefix))
                .map(origin -> origin.substring(prefix.length()))
            : Stream.of(table)
                .filter(name -> !onlyIfFed || fed.contains(prefix + name) || fed.contains(name));
    return named.flatMap(name -> route(database, schema, name).stream()).toList();
  }

  private Optional<Route> route(
      @Nullable String database, @Nullable String schema, @Nullable String table) {
    IngestOptions options = ingestion.options();
    if (database == null || table == null || database.isEmpty() || table.isEmpty()) {
      TableEvents only =
          chosen()
              .orElseThrow(
                  () ->
                      JsonText.bad(
                          "the event does not name its database and table. Name the table with"
                              + " --table"));
      boolean wanted =
          table == null || options.includes(table, schema + "." + table, only.name().toString());
      String origin = table == null ? "" : table;
      origins.send(origin, wanted ? only.name() : null);
      return wanted ? Optional.of(new Route(origin, only, origins)) : Optional.empty();
    }
    TableIdentifier natural = lakeName(database, schema, table);
    String inSchema = (schema == null ? database : schema) + "." + table;
    String origin = schema == null ? inSchema : database + "." + inSchema;
    if (!options.includes(natural.toString(), inSchema, origin)) {
      origins.send(origin, null);
      return Optional.empty();
    }
    TableIdentifier name = options.table().orElse(natural);
    List<String> sources = origins.of(name);
    if (options.table().isEmpty() && !sources.isEmpty() && !sources.contains(origin)) {
      throw JsonText.bad(clash(origin, sources.get(0), name.toString()));
    }
    origins.send(origin, name);
    return Optional.of(new Route(origin, tables.computeIfAbsent(name, newTable), origins));
  }

  /** The table that takes every event, if the options name one. */
  Optional<TableEvents> chosen() {
    return ingestion.options().table().map(name -> tables.computeIfAbsent(name, newTable));
  }

  /**
   * The tables that have had events of a stream, given those that it is known to have fed. If none
   * is, they are those whose name in the source ends as the stream's does.
   */
  List<TableEvents> fedBy(String stream, Set<String> known) {
    String last = stream.substring(stream.lastIndexOf('.') + 1);
    return origins.tables().entrySet().stream()
        .filter(
            sent ->
                known.isEmpty()
                    ? ("." + sent.getKey()).endsWith("." + last)
                    : known.contains(sent.getValue().toString()))
        .map(sent -> ingestion.options().table().orElse(sent.getValue()))
        .distinct()
        .map(name -> tables.computeIfAbsent(name, newTable))
        .toList();
  }

  /** Says that two of a source's tables have one name in the lake. */
  public static String clash(String origin, String other, String table) {
    return "%s and %s would both go to the table %s. Leave one out with --exclude-tables, and ingest it with --table"
        .formatted(ValueText.quote(origin), ValueText.quote(other), ValueText.quote(table));
  }
}
