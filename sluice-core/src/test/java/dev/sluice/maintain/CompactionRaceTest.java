package dev.sluice.maintain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.load.LakeTest;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionRaceTest extends LakeTest {
  /** In a merged manifest it is beside the position deletes that the compaction removes. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEqualityDeleteThatCommitsFirstStillAppliesToTheNewFile(boolean merging) {
    load(request(file("a.csv", "id", "1", "2", "3")).key(List.of("id")));
    load(request(file("b.csv", "id", "3", "4")));
    if (merging) {
      table().updateProperties().set(TableProperties.MANIFEST_MIN_MERGE_COUNT, "2").commit();
    }
    aroundCommit =
        commit -> {
          aroundCommit = Runnable::run;
          table().newRowDelta().addDeletes(deleteOf(1L)).commit();
          table().newFastAppend().commit();
          commit.run();
        };

    MaintenanceResult result =
        new Maintainer(
                lake, new Resources(MemoryBudget.of(memory), 1, spill()), folder.resolve("state"))
            .maintain(TABLE, MaintenanceOptions.DEFAULTS, Progress.NONE);

    assertThat(result.filesRewritten()).isEqualTo(2);
    assertThat(TableRows.current(table()))
        .extracting(row -> row.get(0))
        .containsExactlyInAnyOrder(2L, 3L, 4L);
  }

  private DeleteFile deleteOf(long id) {
    Table table = table();
    try {
      EqualityDeleteWriter<Record> writer =
          Parquet.writeDeletes(
                  table.io().newOutputFile(table.location() + "/data/equality.parquet"))
              .forTable(table)
              .createWriterFunc(GenericParquetWriter::create)
              .equalityFieldIds(1)
              .buildEqualityWriter();
      try (writer) {
        writer.write(GenericRecord.create(table.schema()).copy("id", id));
      }
      return writer.toDeleteFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
