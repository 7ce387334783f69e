package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.internal.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChecksumAndAnalyzeTest extends LakeTest {
  private Map<String, Long> distinctValues() {
    Table table = table();
    return table.statisticsFiles().stream()
        .filter(file -> file.snapshotId() == table.currentSnapshot().snapshotId())
        .flatMap(file -> file.blobMetadata().stream())
        .peek(blob -> assertThat(blob.type()).isEqualTo("apache-datasketches-theta-v1"))
        .peek(
            blob ->
                assertThat(blob.sourceSnapshotSequenceNumber())
                    .isEqualTo(table.currentSnapshot().sequenceNumber()))
        .collect(
            Collectors.toMap(
                blob -> table.schema().findColumnName(blob.fields().get(0)),
                blob -> Long.valueOf(blob.properties().get("ndv"))));
  }

  private void beforeReadBack(UnaryOperator<byte[]> change) {
    atStage =
        stage -> {
          if (stage.equals("checksum")) {
            Path written = filesUnder("tables/db/t/data").get(0);
            Failures.explaining(
                () -> Files.write(written, change.apply(Files.readAllBytes(written))));
          }
        };
  }

  /** A sound file of the same size and row count, so that only the sum can tell. */
  @ParameterizedTest
  @ValueSource(strings = {"1,1 1,1 2,4", "1,1 1,1 3,2", "2,2 2,2 2,3"})
  void otherRowsInAWrittenFileStopTheCommit(String others) throws IOException {
    String schema = "a int, b int";
    load(
        LoadRequest.into(TableIdentifier.of("db", "other"))
            .input(file("b.csv", "a,b", others.replace(' ', '\n')))
            .schema(schema));
    byte[] substitute = Files.readAllBytes(filesUnder("tables/db/other/data").get(0));
    beforeReadBack(bytes -> substitute);
    assertThat(
            refused(
                ErrorCode.CHECKSUM_MISMATCH,
                request(file("a.csv", "a,b", "1,1", "1,1", "2,3")).schema(schema)))
        .contains("Nothing was committed");
  }

  @Test
  void aFlippedBitStopsTheCommit() {
    beforeReadBack(
        bytes -> {
          bytes[200] ^= 1;
          return bytes;
        });
    assertThat(
            refused(
                ErrorCode.CHECKSUM_MISMATCH, keyed(file("a.csv", "id", 1000, i -> "" + i % 900))))
        .contains("cannot be read back");
  }

  @Test
  void bothCanBeTurnedOff() {
    load(keyed(file("a.csv", "id", "1")).checksum(false).analyze(false));
    assertThat(stages).containsExactly("parse", "duplicates", "write", "commit");
    assertThat(table().statisticsFiles()).isEmpty();
  }

  @Test
  void statisticsCoverTheWholeTableWithoutRereadingIt() throws IOException {
    load(keyed(file("a.csv", "id,v", 1001, i -> i % 1000 + ",v" + (i == 0 ? "dropped" : i % 7))));
    assertThat(distinctValues()).isEqualTo(Map.of("id", 1000L, "v", 7L));
    Path covered = LocalFileIO.path(dataFiles().get(0).file().location());
    load(request(file("b.csv", "id,v", 500, i -> (1000 + i) + ",w" + i % 2)).analyze(false));
    assertThat(distinctValues()).isEmpty();
    Files.delete(covered);
    load(request(file("c.csv", "id,v", 50_000, i -> (2000 + i) + ",v" + i % 9)));
    assertThat(distinctValues().get("v")).isEqualTo(11);
    assertThat(distinctValues().get("id")).isBetween(49_000L, 54_000L);
  }

  @Test
  void aWidenedOrNewColumnIsCountedAfresh() {
    load(request(file("a.csv", "n", "1", "2")).schema("n int"));
    table()
        .updateSchema()
        .updateColumn("n", Types.LongType.get())
        .addColumn("v", Types.StringType.get())
        .commit();
    load(request(file("b.csv", "n,v", "2,x", "3,y")));
    assertThat(distinctValues()).isEqualTo(Map.of("n", 3L, "v", 2L));
  }
}
