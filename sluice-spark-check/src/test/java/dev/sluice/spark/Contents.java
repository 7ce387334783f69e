package dev.sluice.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.testkit.doris.DorisDouble;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** A table's rows by key as each engine shows them, with its spelling of values undone. */
final class Contents {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final TableIdentifier name;
  private final List<NestedField> columns;

  /** The first column is the key. */
  Contents(TableIdentifier name, Schema schema) {
    this.name = name;
    this.columns = schema.columns();
  }

  Map<Object, List<Object>> in(Spark spark) throws IOException {
    Map<Object, List<Object>> rows = new TreeMap<>();
    for (String line : spark.sql("SELECT to_json(array(%s)) FROM %s".formatted(asText(), name))) {
      add(rows, Arrays.asList(JSON.readValue(line, String[].class)));
    }
    return rows;
  }

  Map<Object, List<Object>> in(DorisDouble doris) {
    Map<Object, List<Object>> rows = new TreeMap<>();
    for (Map<String, Object> row : doris.rows(name.namespace().toString(), name.name())) {
      add(rows, columns.stream().map(column -> row.get(column.name())).toList());
    }
    return rows;
  }

  Map<Object, List<Object>> inDuckDb(Path file) throws SQLException {
    Map<Object, List<Object>> rows = new TreeMap<>();
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:" + file);
        Statement statement = connection.createStatement()) {
      statement.execute("SET TimeZone = 'UTC'");
      ResultSet result = statement.executeQuery("SELECT %s FROM %s".formatted(asText(), name));
      while (result.next()) {
        List<String> cells = new ArrayList<>();
        for (int column = 1; column <= columns.size(); column++) {
          cells.add(result.getString(column));
        }
        add(rows, cells);
      }
    }
    return rows;
  }

  private String asText() {
    return columns.stream()
        .map(column -> "CAST(" + column.name() + " AS STRING)")
        .collect(Collectors.joining(", "));
  }

  private void add(Map<Object, List<Object>> rows, List<?> cells) {
    List<Object> row =
        IntStream.range(0, columns.size())
            .mapToObj(
                i ->
                    cells.get(i) == null
                        ? null
                        : parse(columns.get(i).type(), cells.get(i).toString()))
            .toList();
    assertThat(rows.put(row.get(0), row)).as("another row with the key of %s", row).isNull();
  }

  private static Object parse(Type type, String text) {
    return switch (type.typeId()) {
      case BOOLEAN -> text.equals("true") || text.equals("1");
      case INTEGER, LONG, DECIMAL -> new BigDecimal(text).stripTrailingZeros();
      case DOUBLE -> Double.valueOf(text);
      case TIMESTAMP ->
          LocalDateTime.parse(text.replace(' ', 'T').replaceFirst("\\+00(:00)?$", ""));
      case LIST -> text.replace(" ", "").toLowerCase(Locale.ROOT);
      default -> text;
    };
  }
}
