package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.doris.DorisDouble;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A warehouse and a Doris double. After each test, nothing may hold the password. */
abstract class DorisFixture {
  static final String USER = "loader";
  static final String PASSWORD = "hunter2-Secret";

  final Map<String, String> environment = new HashMap<>();
  private final StringBuffer printed = new StringBuffer();
  @TempDir Path folder;
  DorisDouble doris;

  @BeforeEach
  void start() {
    doris = DorisDouble.start(USER, PASSWORD);
    doris.settings().backendCount(3);
    environment.put("SLUICE_WAREHOUSE", folder.resolve("lake").toString());
    environment.put("DORIS_USER", USER);
    environment.put("DORIS_PASSWORD", PASSWORD);
  }

  @AfterEach
  void stop() throws IOException {
    doris.close();
    assertThat(doris.violations()).isEmpty();
    String token = Base64.getEncoder().encodeToString((USER + ":" + PASSWORD).getBytes(UTF_8));
    assertThat(printed.toString()).doesNotContain(PASSWORD, token);
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        String content = Files.readString(file, StandardCharsets.ISO_8859_1);
        assertThat(content.contains(PASSWORD) || content.contains(token))
            .as("password in %s", file)
            .isFalse();
      }
    }
  }

  Run run(String... arguments) {
    Run run = Run.of(environment, "", false, arguments);
    printed.append(run.out()).append(run.err());
    return run;
  }

  static String[] joined(List<String> first, String... more) {
    return Stream.concat(first.stream(), Stream.of(more)).toArray(String[]::new);
  }

  /** Returns the new snapshot's id. */
  String load(String table, String csv, String... options) throws IOException {
    return Run.of(
            environment,
            csv,
            false,
            joined(List.of("load", "-", "--json", "--table", table), options))
        .succeeded()
        .json()
        .get("snapshot_id")
        .asText();
  }

  String database() {
    return "doris://" + doris.frontend().getAuthority() + "/shop";
  }

  String[] delivering(String... options) {
    return joined(List.of("deliver", "shop.orders", "--to", database() + "/orders"), options);
  }

  Run deliver(String... options) {
    return run(delivering(options));
  }

  /** Each row's values, with commas between them. */
  List<String> rows(String table) {
    return !doris.hasTable("shop", table)
        ? List.of()
        : doris.rows("shop", table).stream()
            .map(row -> row.values().stream().map(String::valueOf).collect(Collectors.joining(",")))
            .sorted()
            .toList();
  }
}
