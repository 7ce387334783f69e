package dev.sluice.connector;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Finds columns by name: exactly if possible, otherwise ignoring letter case. */
public final class ColumnNames {
  private static final int MOST_LISTED = 30;

  private final List<String> names;
  private final Map<String, Integer> exact = new HashMap<>();
  private final Map<String, Integer> folded = new HashMap<>();

  public ColumnNames(List<String> names) {
    this.names = List.copyOf(names);
    for (int i = 0; i < names.size(); i++) {
      exact.put(names.get(i), i);
      folded.merge(fold(names.get(i)), i, (first, second) -> -1);
    }
  }

  public static ColumnNames of(Schema schema) {
    return of(schema.columns());
  }

  public static ColumnNames of(List<NestedField> fields) {
    return new ColumnNames(fields.stream().map(NestedField::name).toList());
  }

  public static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  /** Completes "... has" with the first name that a table cannot have, and the cure. */
  public static Optional<String> findUnusable(Collection<String> names) {
    Map<String, String> inParquet = new HashMap<>();
    for (String name : names) {
      if (name.isEmpty()) {
        return Optional.of("a column with an empty name. Give it one");
      } else if (MetadataColumns.isMetadataColumn(fold(name))) {
        return Optional.of(
            "the column %s, a name that Iceberg keeps for a metadata column. Rename it"
                .formatted(ValueText.quote(name)));
      }
      String other = inParquet.put(AvroSchemaUtil.makeCompatibleName(name), name);
      if (other != null) {
        return Optional.of(
            "the columns %s and %s, which Iceberg gives one name in Parquet files. Rename one"
                .formatted(ValueText.quote(other), ValueText.quote(name)));
      }
    }
    return Optional.empty();
  }

  public List<String> names() {
    return names;
  }

  /** The column's position, or -1. */
  public int find(String name) {
    Integer position = exact.get(name);
    return position != null ? position : folded.getOrDefault(fold(name), -1);
  }

  /** The position of a column that an option names. */
  public int require(String name, String option) {
    int position = find(name);
    if (position < 0) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "%s names the column %s, but the columns are: %s."
              .formatted(option, ValueText.quote(name), this));
    }
    return position;
  }

  @Override
  public String toString() {
    String listed =
        names.stream()
            .limit(MOST_LISTED)
            .map(ValueText::printable)
            .collect(Collectors.joining(", "));
    return names.size() > MOST_LISTED
        ? listed + " and " + (names.size() - MOST_LISTED) + " more"
        : listed;
  }
}
