package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.testkit.process.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Loads, and ingestions from files and topics, go on from what each release stored. */
@Tag("slow")
@ParameterizedClass
@EnumSource(Release.class)
class UpgradeFilesTest {
  @Parameter Release release;
  @TempDir Path folder;
  private Upgrade upgrade;

  @BeforeEach
  void start() {
    upgrade = new Upgrade(release, folder);
  }

  private List<String> load(String table, String file, String... lines) throws IOException {
    return List.of("load", Files.write(folder.resolve(file), List.of(lines)).toString(), table);
  }

  private static List<String> conflicts(String json) throws IOException {
    JsonNode all = new ObjectMapper().readTree(json).required("conflicts");
    return all.valueStream()
        .map(
            conflict ->
                Stream.of(
                        "kind",
                        "file",
                        "line",
                        "key",
                        "winner_file",
                        "winner_line",
                        "text",
                        "load_id")
                    .map(key -> conflict.required(key).toString())
                    .toList()
                    .toString())
        .toList();
  }

  private List<String> conflictsToday(String table) throws IOException {
    return conflicts(upgrade.today(List.of("conflicts", table, "--json")).succeeded().out());
  }

  @Test
  void aTableKeepsItsKeysHistoryAndConflicts() throws Exception {
    String into = "--table=shop.orders";
    List<String> first = load(into, "a.csv", "id,email", "1,x", "1,a", "2,b", "3,c", "bad,d");
    List<String> second = load(into, "b.csv", "id,email", "2,e", "4,f");
    upgrade.release(first, "--key=id", "--unique=email", "--schema=id long", "--max-errors=1");
    upgrade.release(second);
    List<String> recorded =
        conflicts(upgrade.release(List.of("conflicts", "shop.orders", "--json")));
    assertThat(recorded).hasSize(3);

    assertThat(conflictsToday("shop.orders")).isEqualTo(recorded);
    assertThat(upgrade.count("rows_read", first)).isZero();
    assertThat(upgrade.count("rows_read", second)).isZero();

    // One row takes another's primary key, and one its unique key.
    List<String> third = load(into, "c.csv", "id,email", "1,g", "5,c");
    assertThat(upgrade.count("rows_displaced", third)).isEqualTo(2);
    assertThat(upgrade.count("snapshots_expired", maintain("shop.orders"))).isPositive();

    assertThat(conflictsToday("shop.orders"))
        .hasSize(5)
        .startsWith(recorded.toArray(String[]::new));
    for (List<String> again : List.of(first, second, third)) {
      assertThat(upgrade.count("rows_read", again)).isZero();
    }
    assertThat(upgrade.rows("shop.orders", "id", "email"))
        .containsExactlyInAnyOrder("1,g", "2,e", "4,f", "5,c");
  }

  private static List<String> maintain(String table) {
    return List.of("maintain", table, "--keep-snapshots=1ms");
  }

  @Test
  void aTableWithoutAKeyKeepsItsHistoryThoughTheSnapshotsOfItsLoadsHaveExpired() throws Exception {
    List<String> first = load("--table=shop.log", "a.csv", "id", "1", "1");
    List<String> second = load("--table=shop.log", "b.csv", "id", "2");
    upgrade.release(first);
    upgrade.release(second);
    upgrade.release(maintain("shop.log"));

    upgrade.today(maintain("shop.log")).succeeded();
    assertThat(upgrade.count("rows_read", load("--table=shop.log", "c.csv", "id", "3"))).isOne();
    assertThat(upgrade.count("rows_read", first)).isZero();
    assertThat(upgrade.count("rows_read", second)).isZero();
    assertThat(upgrade.rows("shop.log", "id")).containsExactlyInAnyOrder("1", "1", "2", "3");
  }

  @Test
  void aTableOnAServerKeepsItsHistoryAndConflicts() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder)) {
      db.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT)");
      upgrade.environment.putAll(db.server.writerOf(db.database));
      String table = db.server.address() + "/" + db.database + "/t";
      List<String> first = load("--to=" + table, "a.csv", "id,note", "1,x", "1,a", "2,b");
      upgrade.release(first);

      assertThat(conflictsToday(table)).singleElement().asString().contains("dropped", "a.csv");
      assertThat(upgrade.count("rows_read", load("--to=" + table, "b.csv", "id,note", "2,c")))
          .isOne();
      assertThat(upgrade.count("rows_read", first)).isZero();
      assertThat(db.texts("SELECT CONCAT(id, note) FROM t ORDER BY id"))
          .containsExactly("1a", "2c");
    }
  }

  @Test
  void aFileIsReadOnFromItsPosition() throws Exception {
    EventFile events = new EventFile(folder);
    events.change(0, 50, "first");
    events.change(40, 20, "second");
    upgrade.release(events.ingest(), "--commit-rows=100");

    assertThat(upgrade.count("events", events.ingest())).isZero();
    events.change(30, 40, "third");
    assertThat(upgrade.count("events", events.ingest())).isEqualTo(80);
    events.assertSame(table -> upgrade.rows("shop." + table, "id", "note"));
  }

  @Test
  void eachFileOfAFolderIsReadOnFromItsPosition() throws Exception {
    Path drops = Files.createDirectory(folder.resolve("drops"));
    Files.writeString(drops.resolve("a.csv"), "id\n1\n");
    Files.writeString(drops.resolve("b.csv"), "id\n2\n");
    List<String> ingest = List.of("ingest", drops.toString(), "--table=shop.log");
    upgrade.release(ingest);

    Files.writeString(drops.resolve("b.csv"), "3\n", StandardOpenOption.APPEND);
    Files.writeString(drops.resolve("c.csv"), "id\n4\n");
    assertThat(upgrade.count("events", ingest)).isEqualTo(2);
    assertThat(upgrade.rows("shop.log", "id")).containsExactlyInAnyOrder("1", "2", "3", "4");
  }

  @Test
  void topicsAreReadOnFromTheirOffsets() throws Exception {
    try (KafkaFixture kafka = new KafkaFixture(folder)) {
      kafka.create("orders", 3);
      kafka.create("log", 2);
      kafka.churn(new Random(1), 100);
      List<String> ingest = List.of("ingest", kafka.uri);
      upgrade.release(ingest);

      assertThat(upgrade.count("events", ingest)).isZero();
      kafka.churn(new Random(2), 100);
      assertThat(upgrade.count("events", ingest)).isEqualTo(200);
      kafka.assertSame();
    }
  }
}
