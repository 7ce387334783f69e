package dev.sluice.ingest.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Where the events of each of a source's tables have gone, in this run and earlier ones. The
 * checkpoint has passed them all, so a table that took only later ones would silently lack rows.
 */
public final class Origins {
  /** By the source's name for a table: the lake's, or nothing if it was left out. */
  private final NavigableMap<String, String> destinations;

  Origins(Map<String, String> saved) {
    this.destinations = new TreeMap<>(saved);
  }

  /**
   * Notes where events go, or refuses if earlier ones went elsewhere.
   *
   * @param origin empty for events that name no table
   * @param table null if they are left out
   */
  public void send(String origin, @Nullable TableIdentifier table) {
    String earlier = destinations.get(origin);
    if (table != null && earlier != null && !earlier.equals(table.toString())) {
      throw new SluiceException(
          ErrorCode.SNAPSHOT_NEEDED,
          "An earlier run %s, so %s would lack them. To read them again into an empty table, use a new --source-id%s."
              .formatted(
                  (earlier.isEmpty() ? "left out events" : "sent " + earlier + " the events")
                      + (origin.isEmpty() ? " so far" : " of " + ValueText.quote(origin)),
                  table,
                  origin.isEmpty() ? "" : " with --tables"));
    }
    destinations.put(origin, table == null ? "" : table.toString());
  }

  /** The source's tables whose events have gone to this one. */
  public List<String> of(TableIdentifier table) {
    String name = table.toString();
    return destinations.keySet().stream()
        .filter(origin -> name.equals(destinations.get(origin)))
        .toList();
  }

  /** By the source's name, the tables that have had events. Each is taken to be in a database. */
  public Map<String, TableIdentifier> tables() {
    Map<String, TableIdentifier> tables = new TreeMap<>();
    destinations.forEach(
        (origin, table) -> {
          if (table.indexOf('.') > 0 && !origin.startsWith("\0")) {
            tables.put(origin, TableIdentifier.of(table.split("\\.", 2)));
          }
        });
    return tables;
  }

  /** The name of a note. It starts with a character that no table's name has. */
  public static String note(String kind, String name) {
    return "\0" + kind + " " + name;
  }

  /**
   * The source's notes of one kind, to read and change. They are kept here because origins are
   * stored before any table has the events that they are about.
   */
  public Map<String, String> notes(String kind) {
    return destinations.subMap(note(kind, ""), note(kind, "\uffff"));
  }

  public Map<String, String> snapshot() {
    return new TreeMap<>(destinations);
  }
}
