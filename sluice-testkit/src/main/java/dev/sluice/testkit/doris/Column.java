package dev.sluice.testkit.doris;

import java.time.ZonedDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param id survives a rename or a change of type, and is never used again
 * @param aggregation empty except on the value columns of an aggregate table
 * @param generatedFrom the column that a generated one copies, or nothing
 */
record Column(
    int id,
    String name,
    Type type,
    boolean key,
    boolean nullable,
    @Nullable String defaultText,
    String aggregation,
    String comment,
    boolean autoIncrement,
    String generatedFrom) {
  private static final List<String> AGGREGATIONS =
      List.of("SUM", "MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL");
  private static final String NOW = "CURRENT_TIMESTAMP";

  static Column parse(Tokens tokens, int id) {
    String name = tokens.name();
    Type type = TypeParser.parse(tokens);
    boolean key = tokens.accept("KEY");
    String aggregation = AGGREGATIONS.stream().filter(tokens::accept).findFirst().orElse("");
    String generatedFrom = tokens.accept("AS") ? tokens.names().get(0) : "";
    boolean nullable = tokens.accept("NULL") || !tokens.accept("NOT", "NULL");
    boolean autoIncrement = tokens.accept("AUTO_INCREMENT");
    String defaultText = null;
    if (tokens.accept("DEFAULT", NOW)) {
      defaultText = NOW;
      if (tokens.accept("(")) {
        tokens.skipGroup();
      }
    } else if (tokens.accept("DEFAULT") && !tokens.accept("NULL")) {
      defaultText = tokens.literal();
    }
    String comment = tokens.accept("COMMENT") ? tokens.literal() : "";
    return new Column(
        id,
        name,
        type,
        key,
        nullable,
        defaultText,
        aggregation,
        comment,
        autoIncrement,
        generatedFrom);
  }

  /** CURRENT_TIMESTAMP is always the moment at which the fake clock starts, in the load's zone. */
  @Nullable Object defaultValue(Casts casts) {
    boolean now = type.isTime() && NOW.equals(defaultText);
    if (!now) {
      return casts.cast(defaultText, type);
    }
    ZonedDateTime start = Cluster.START.atZone(casts.settings().clusterZone);
    return casts.cast(
        Rendering.time(start.withZoneSameInstant(casts.zone()).toLocalDateTime(), 0), type);
  }

  Column named(String newName) {
    return new Column(
        id,
        newName,
        type,
        key,
        nullable,
        defaultText,
        aggregation,
        comment,
        autoIncrement,
        generatedFrom);
  }

  Column asKey() {
    return new Column(
        id,
        name,
        type,
        true,
        nullable,
        defaultText,
        aggregation,
        comment,
        autoIncrement,
        generatedFrom);
  }

  Column withId(int newId) {
    return new Column(
        newId,
        name,
        type,
        key,
        nullable,
        defaultText,
        aggregation,
        comment,
        autoIncrement,
        generatedFrom);
  }

  /** Where the column with this id is, or -1. */
  static int position(List<Column> columns, int id) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).id == id) {
        return i;
      }
    }
    return -1;
  }
}
