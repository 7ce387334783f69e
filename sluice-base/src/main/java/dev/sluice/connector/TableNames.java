package dev.sluice.connector;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;

/** A table's name as a list: the levels of its namespace, and then its own. */
public final class TableNames {
  private TableNames() {}

  public static List<String> parts(TableIdentifier name) {
    return Stream.concat(Stream.of(name.namespace().levels()), Stream.of(name.name())).toList();
  }

  public static TableIdentifier of(List<String> parts) {
    return TableIdentifier.of(parts.toArray(String[]::new));
  }
}
