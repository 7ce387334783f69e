package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.internal.columns.CommonTypes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loads that add and widen columns. */
class EvolveTest extends LakeTest {
  private static final String NARROW = "id int, price decimal(4,2), ratio float";

  private static LoadRequest.Builder evolving(Path... inputs) {
    return request(inputs).schemaChanges(SchemaChanges.EVOLVE);
  }

  private void startNarrow() {
    load(
        request(file("1.csv", "id,price,ratio", "1,1.50,0.5", "2,2.50,0.5"))
            .key(List.of("id"))
            .schema(NARROW));
  }

  private Path wider() {
    return file("2.csv", "id,price,ratio,colour", "2,1000.25,0.123456789,red", "5000000000,1,1,");
  }

  private void assertWider() {
    assertThat(columns()).isEqualTo("id long, price decimal(18, 2), ratio double, colour string");
    assertThat(rows())
        .containsExactlyInAnyOrder(
            "1,1.50,0.5,NULL", "2,1000.25,0.123456789,red", "5000000000,1.00,1.0,NULL");
  }

  private String columns() {
    return table().schema().columns().stream()
        .map(column -> column.name() + " " + CommonTypes.describe(column.type()))
        .collect(Collectors.joining(", "));
  }

  @Test
  void columnsAreAddedAndWidenedInTheCommitOfTheRows() {
    startNarrow();
    List<Runnable> commits = new ArrayList<>();
    aroundCommit =
        commit -> {
          commits.add(commit);
          commit.run();
        };
    assertThat(load(evolving(wider())).rowsDisplaced()).isEqualTo(1);
    assertThat(commits).hasSize(1);
    assertWider();
    assertThat(notes).anyMatch(note -> note.contains("adds the column \"colour\", as string"));
  }

  @Test
  void valuesThatFitWidenNothing() {
    startNarrow();
    load(evolving(file("2.csv", "id,price,ratio", "3,99.99,0.1"), file("3.csv", new byte[0])));
    load(evolving(file("4.csv", new byte[0])));
    assertThat(table().schemas()).hasSize(1);
  }

  @Test
  void refusalsNameTheWayToAWiderTable() {
    startNarrow();
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(wider())))
        .contains("--schema-changes evolve");
    assertThat(refused(ErrorCode.BAD_ROW, request(file("a.csv", "id,price", "3,100.5"))))
        .endsWith("--schema-changes evolve would widen the column.");
    assertThat(refused(ErrorCode.BAD_ROW, evolving(file("b.csv", "id,price,more", "3,1.125,x"))))
        .endsWith("a new table with --schema '\"price\" decimal(38, 3)'.");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, evolving(file("c.csv", "a,b", "3,1"))))
        .contains("shares no column");
    assertThat(table().schemas()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"duplicates", "write", "commit"})
  void aKillLeavesTheTableAsItWas(String stage) {
    startNarrow();
    Path wider = wider();
    killAt(stage, evolving(wider));
    assertThat(table().schemas()).hasSize(1);
    assertThat(load(evolving(wider)).stagesReused()).contains("parse");
    assertWider();
  }

  @Test
  void aColumnThatAnotherWriterAddsMeanwhileGetsNoneOfOurValues() {
    startNarrow();
    atStage =
        stage -> {
          if (stage.equals("commit") && table().schema().findField("theirs") == null) {
            table().updateSchema().addColumn("theirs", Types.StringType.get()).commit();
          }
        };
    load(evolving(file("2.csv", "id,ours", "3,x")));
    assertThat(columns()).endsWith("theirs string, ours string");
    assertThat(rows()).contains("3,NULL,NULL,NULL,x");
  }

  @Test
  void aKeyThatOutgrowsALongStillMeetsItsOldRows() {
    load(request(file("1.csv", "id,v", "1,a", "2,b")).key(List.of("id")).schema("id decimal(5,0)"));
    load(evolving(file("2.csv", "id,v", "2,c", "1" + "0".repeat(20) + ",d")));
    assertThat(rows()).containsExactlyInAnyOrder("1,a", "2,c", "1" + "0".repeat(20) + ",d");
  }

  @Test
  void declaredTypesAreAddedAndWidenedTo() {
    startNarrow();
    load(
        evolving(file("2.csv", "id,price,code", "3,1,7"))
            .schema("price decimal(7,2), code string"));
    assertThat(columns()).isEqualTo("id int, price decimal(7, 2), ratio float, code string");
  }

  @Test
  void aFileWithNoHeaderAddsNothing() {
    startNarrow();
    load(evolving(file("2.csv", "5000000000,1")).csv(CsvOptions.builder().header(false).build()));
    assertThat(columns()).isEqualTo("id long, price decimal(4, 2), ratio float");
  }

  @Test
  void nestedFieldsOfJsonAndParquetAreFollowed() {
    load(request(file("1.json", "{\"id\":1,\"l\":[{\"a\":1}]}")).schema("id int"));
    load(evolving(file("2.json", "{\"id\":2,\"l\":[{\"b\":true}],\"s\":{\"x\":[1],\"y\":\"z\"}}")));
    Path parquet = folder.resolve("3.parquet");
    duckDb("COPY (SELECT 3::BIGINT id, {'w': 1.5::DOUBLE} s) TO '" + parquet + "'");
    load(evolving(parquet));
    assertThat(columns())
        .isEqualTo(
            "id long, l list<struct<a: long, b: boolean>>,"
                + " s struct<x: list<long>, y: string, w: double>");
    assertThat(rows()).hasSize(3);
  }

  @Test
  void aDumpsDefinitionIsFollowed() {
    startNarrow();
    load(
        evolving(
            file(
                "2.sql",
                "CREATE TABLE `t` (`id` bigint PRIMARY KEY, `born` date) ENGINE=InnoDB;",
                "INSERT INTO `t` VALUES (3,'2001-02-03');")));
    assertThat(columns()).isEqualTo("id long, price decimal(4, 2), ratio float, born date");
    assertThat(rows()).contains("3,NULL,NULL,2001-02-03");
  }

  @Test
  void aDryRunShowsTheColumnsAndChangesNothing() {
    startNarrow();
    LoadPreview preview =
        new Loader(lake, new Resources(MemoryBudget.of(memory), threads, spill()))
            .preview(evolving(wider()).build(), Progress.NONE);
    assertThat(preview.schema().orElseThrow().columns()).hasSize(4);
    assertThat(preview.rowsDisplaced()).isEqualTo(1);
    assertThat(table().schemas()).hasSize(1);
  }
}
