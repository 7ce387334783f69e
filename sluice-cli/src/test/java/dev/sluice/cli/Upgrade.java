package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lake.Lake;
import dev.sluice.testkit.lake.TableRows;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.Release;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;

/** One warehouse, which a release writes and today's command line then takes over. */
final class Upgrade {
  final Map<String, String> environment = new HashMap<>();
  private final Release release;
  private final Path folder;

  Upgrade(Release release, Path folder) {
    this.release = release;
    this.folder = folder;
    environment.put("SLUICE_WAREHOUSE", folder.resolve("lake").toString());
  }

  Child startRelease(List<String> command, String... more) throws Exception {
    return release.sluice(folder, environment, List.of(DorisFixture.joined(command, more)));
  }

  /** Runs the release, which must succeed, and returns what it printed. */
  String release(List<String> command, String... more) throws Exception {
    try (Child sluice = startRelease(command, more)) {
      assertThat(sluice.finish()).as(sluice.output()).isZero();
      return sluice.output();
    }
  }

  Run today(List<String> command, String... more) {
    return Run.of(environment, "", false, DorisFixture.joined(command, more));
  }

  /** Runs today's command, which must succeed, and returns one count of its result. */
  long count(String key, List<String> command) throws IOException {
    return today(command, "--json").succeeded().json().required(key).asLong();
  }

  /** These columns of each row, between commas, as Iceberg's own reader finds them. */
  List<String> rows(String table, String... columns) {
    return read(table, TableRows::current).stream()
        .map(
            row ->
                Stream.of(columns)
                    .map(column -> String.valueOf(row.getField(column)))
                    .collect(Collectors.joining(",")))
        .toList();
  }

  List<String> dataFiles(String table) {
    return read(table, TableRows::files).stream().map(task -> task.file().location()).toList();
  }

  private <T> T read(String table, Function<Table, T> reader) {
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      return reader.apply(lake.table(Lake.tableName(table)));
    }
  }
}
