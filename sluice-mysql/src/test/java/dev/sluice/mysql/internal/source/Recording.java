package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.testkit.process.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * What a real server answered and logged, kept in a file so that a test needs no server. With
 * {@code -Dsluice.record} the questions go to a {@link LiveServer}, and the files of its flavor are
 * written anew.
 */
final class Recording implements Queries, AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Flavor flavor;
  private final Path file;
  private final List<String> schema;
  private final LiveServer live;

  /** By the statements since the last reset, and then by question: rows, or an error's code. */
  private final Map<String, Map<String, JsonNode>> answers = new TreeMap<>();

  private final List<String> statements = new ArrayList<>();

  enum Flavor {
    MARIADB,
    MYSQL
  }

  interface Question {
    List<List<String>> ask(LiveServer server) throws SQLException, IOException;
  }

  /** The schema's statements fill the database {@code shop}. */
  Recording(Flavor flavor, String name, String... schema) throws Exception {
    this.flavor = flavor;
    this.schema = List.of(schema);
    this.file =
        Path.of("src/test/recordings", flavor.name().toLowerCase(Locale.ROOT), name + ".json");
    if (Boolean.getBoolean("sluice.record") && isMariaDb() == MySqlServer.IS_MARIADB) {
      live = LiveServer.shared();
    } else {
      live = null;
      answers.putAll(
          JSON.readValue(
              file.toFile(), new TypeReference<Map<String, Map<String, JsonNode>>>() {}));
    }
    reset();
    // The file then names its server, and does not fit a test whose schema has changed.
    rows("SELECT VERSION()");
    answer(String.join("; ", schema), server -> List.of());
  }

  /** Goes back to a database that has just its schema. */
  void reset() throws SQLException {
    statements.clear();
    if (live != null) {
      live.reset(schema);
    }
  }

  List<List<String>> answer(String name, Question question) throws SQLException {
    Map<String, JsonNode> known =
        answers.computeIfAbsent(String.join("; ", statements), after -> new TreeMap<>());
    if (live != null) {
      try {
        known.put(name, JSON.valueToTree(question.ask(live)));
      } catch (SQLException e) {
        known.put(name, JSON.valueToTree(e.getErrorCode()));
        throw e;
      } catch (IOException e) {
        throw new AssertionError(e);
      }
    }
    JsonNode answer = known.get(name);
    assertThat((Object) answer)
        .withFailMessage("%s has no answer to %s. Run with -Dsluice.record", file, name)
        .isNotNull();
    if (answer.isInt()) {
      throw new SQLException("Error " + answer + " from " + name, null, answer.asInt());
    }
    return JSON.convertValue(answer, new TypeReference<>() {});
  }

  /** Runs statements in one session, and returns the events that they add to the binary log. */
  List<BinlogEvent> log(String... sql) throws SQLException {
    statements.addAll(List.of(sql));
    return answer("events", server -> server.log(sql)).stream()
        .map(
            event ->
                new BinlogEvent(
                    Integer.parseInt(event.get(0)),
                    0,
                    0,
                    0,
                    0,
                    false,
                    HexFormat.of().parseHex(event.get(1)),
                    null))
        .toList();
  }

  @Override
  public boolean isMariaDb() {
    return flavor == Flavor.MARIADB;
  }

  @Override
  public List<Row> rows(String sql, String... parameters) throws SQLException {
    String name = parameters.length == 0 ? sql : sql + " " + List.of(parameters);
    return answer(name, server -> server.rows(sql, parameters)).stream().map(Row::new).toList();
  }

  /** Writes a line for each answer. */
  @Override
  public void close() throws IOException {
    if (live == null) {
      return;
    }
    StringJoiner all = new StringJoiner(",\n", "{\n", "\n}\n");
    answers.forEach(
        (after, known) -> {
          StringJoiner lines = new StringJoiner(",\n  ", JSON.valueToTree(after) + ": {\n  ", "}");
          known.forEach((name, answer) -> lines.add(JSON.valueToTree(name) + ": " + answer));
          all.add(lines.toString());
        });
    Files.createDirectories(file.getParent());
    Files.writeString(file, all.toString());
  }
}
