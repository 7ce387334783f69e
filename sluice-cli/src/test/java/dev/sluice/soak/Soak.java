package dev.sluice.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.doris.DorisDouble;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * PostgreSQL to the lake to the Doris double and DuckDB, with steady changes and a SIGKILL about
 * every minute. It is no part of the build: docs/benchmarks.md says how to run it.
 */
class Soak {
  private static final int MINUTES = Integer.getInteger("soak.minutes", 20);
  private static final int KILL_SECONDS = Integer.getInteger("soak.kill", 60);
  private static final String SLUICE = Path.of("..", "sluice").toAbsolutePath().toString();

  @TempDir Path folder;
  private final Map<String, String> environment =
      new HashMap<>(
          Map.of(
              "PGUSER",
              PostgresServer.USER,
              "PGPASSWORD",
              PostgresServer.PASSWORD,
              "DORIS_USER",
              "soak",
              "DORIS_PASSWORD",
              "soak-secret"));

  /** When each process started and was killed. */
  private final NavigableMap<Long, Long> lives = new TreeMap<>();

  private Child sluice(String... arguments) throws IOException {
    return Child.start(
        folder, environment, Stream.concat(Stream.of(SLUICE), Stream.of(arguments)).toList());
  }

  private void succeed(String... arguments) throws Exception {
    try (Child child = sluice(arguments)) {
      assertThat(child.finish()).as(child.output()).isZero();
    }
  }

  @Test
  void endsEqual() throws Exception {
    try (PostgresServer postgres = new PostgresServer();
        DorisDouble doris = DorisDouble.start("soak", "soak-secret");
        Connection connection = postgres.connect("postgres");
        Lake lake = Lake.local(folder.resolve("warehouse"))) {
      doris.settings().backendCount(3);
      String source = "postgres://127.0.0.1:" + postgres.port + "/postgres";
      String target = "doris://" + doris.frontend().getAuthority() + "/shop";
      Files.writeString(
          folder.resolve("soak.yaml"),
          """
          listen: 0
          sources:
            - {from: '%s', commit-interval: 2s, keep-snapshots: 1m}
          deliveries:
            - {table: postgres.*, to: '%s', interval: 250ms}
            - {table: postgres.*, to: 'duckdb:shop.duckdb', interval: 250ms}
          """
              .formatted(source, target));
      Updates updates = new Updates(connection);
      Latencies latencies = new Latencies(lake, updates.committed);
      succeed("run", "soak.yaml", "--once");
      Random random = new Random(1);
      long start = System.currentTimeMillis();
      System.out.println(
          "minute  peak MiB  data files  metadata files  state MiB  commit s (median)  errors");
      try (updates) {
        updates.start();
        while (System.currentTimeMillis() - start < MINUTES * 60_000L) {
          live(start, KILL_SECONDS * (850L + random.nextInt(300)), latencies);
        }
      }
      succeed("run", "soak.yaml", "--once");
      succeed("verify", "postgres.*");
      for (String other : List.of(source, target, "duckdb:shop.duckdb")) {
        succeed("verify", "postgres.*", "--against", other);
      }
      assertThat(doris.violations()).isEmpty();
      printOrphans(lake);
      latencies.print("all", each -> true);
      latencies.print(
          "from 30 s after a start to 10 s before a kill",
          each -> {
            Map.Entry<Long, Long> life = lives.floorEntry(each.committed() - 30_000);
            return life != null && each.committed() < life.getValue() - 10_000;
          });
    }
  }

  /**
   * One process, from its start to its kill. Its log is read while its snapshots are still there.
   */
  private void live(long start, long millis, Latencies latencies) throws Exception {
    long born = System.currentTimeMillis();
    List<Double> commits = new ArrayList<>();
    int errors = 0;
    String status = "";
    try (Child run = sluice("run", "soak.yaml")) {
      for (int read = 0; run.isAlive(); ) {
        Thread.sleep(1000);
        assertThat(run.isAlive()).as(run.output()).isTrue();
        if (System.currentTimeMillis() - born >= millis) {
          status = Files.readString(Path.of("/proc/" + run.pid() + "/status"));
          run.kill();
        }
        String output = run.output();
        int end = output.lastIndexOf('\n') + 1;
        for (String text :
            output.substring(read, end).lines().filter(line -> line.startsWith("{")).toList()) {
          JsonNode line = Json.read(text.getBytes(UTF_8), JsonNode.class);
          if (line.get("event").asText().equals("delivered")) {
            latencies.delivered(line);
          } else if (line.has("commit_seconds")) {
            commits.add(line.get("commit_seconds").asDouble());
          } else if (!line.get("level").asText().equals("info") || text.contains("could not be")) {
            System.out.println(text);
            errors++;
          }
        }
        read = end;
      }
    }
    lives.put(born, System.currentTimeMillis());
    Collections.sort(commits);
    System.out.printf(
        "%6.1f  %8d  %10d  %14d  %9.1f  %17.2f  %6d%n",
        (System.currentTimeMillis() - start) / 60_000.0,
        Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1")) >> 10,
        files("/data/").size(),
        files("/metadata/").size(),
        files("/state/").stream().mapToLong(file -> file.toFile().length()).sum() / 1048576.0,
        commits.isEmpty() ? Double.NaN : commits.get(commits.size() / 2),
        errors);
  }

  /** What the kills have left, which maintenance removes only after three days. */
  private void printOrphans(Lake lake) throws IOException {
    Set<String> needed = new HashSet<>();
    for (TableIdentifier name : lake.tables(Namespace.of("postgres"))) {
      Table table = lake.table(name);
      needed.addAll(ReachableFileUtil.metadataFileLocations(table, false));
      needed.addAll(ReachableFileUtil.manifestListLocations(table));
      for (Snapshot snapshot : table.snapshots()) {
        for (ManifestFile manifest : snapshot.allManifests(table.io())) {
          if (needed.add(manifest.path())) {
            try (ManifestReader<? extends ContentFile<?>> live =
                manifest.content() == ManifestContent.DATA
                    ? ManifestFiles.read(manifest, table.io(), table.specs())
                    : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
              live.forEach(file -> needed.add(file.location()));
            }
          }
        }
      }
    }
    Set<Path> paths = needed.stream().map(LocalFileIO::path).collect(Collectors.toSet());
    for (String part : List.of("/data/", "/metadata/")) {
      System.out.printf(
          "orphans in %s: %d%n",
          part,
          files(part).stream()
              .filter(file -> !paths.contains(file) && !file.toString().contains("_sluice"))
              .count());
    }
  }

  private List<Path> files(String part) throws IOException {
    try (Stream<Path> all = Files.walk(folder.resolve("warehouse"))) {
      return all.filter(file -> file.toString().contains(part) && Files.isRegularFile(file))
          .toList();
    }
  }
}
