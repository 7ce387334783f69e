package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The deletes that a commit writes for the rows that it replaces. */
class ReplacedRowsTest extends FileFixture {
  private final Map<Integer, String> model = new TreeMap<>();
  private int rounds;

  @BeforeEach
  void intoOneTable() {
    options.table(TABLE).key(null, List.of("id")).schema(null, "id long, round int");
  }

  @ParameterizedTest
  @CsvSource({"2, false", "3, false", "3, true"})
  void threadsThatShareManyFilesKeepEachOnesEarlierDeletes(int format, String sharePuffinFiles) {
    options.formatVersion(format).partitionBy(null, "bucket(30, id)");
    upsert(IntStream.range(0, 3000));
    table().updateProperties().set("sluice.share-puffin-files", sharePuffinFiles).commit();
    Random random = new Random(format);
    for (int round = 0; round < 3; round++) {
      assertThat(upsert(random.ints(0, 3000).distinct().limit(600)).rowsDeleted()).isEqualTo(600);
      assertThat(rows("db.t", "id", "round")).isEqualTo(model.values().stream().sorted().toList());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void oneThreadsFailureCommitsNothing(int format) {
    options.formatVersion(format).partitionBy(null, "bucket(30, id)");
    upsert(IntStream.range(0, 3000));
    List<String> before = rows("db.t", "id", "round");
    AtomicInteger deleteFiles = new AtomicInteger();
    atCreate =
        location -> {
          if (location.contains("-deletes.") && deleteFiles.incrementAndGet() == 17) {
            throw new UncheckedIOException(new IOException("Input/output error"));
          }
        };
    stops(ErrorCode.IO_ERROR, () -> upsert(IntStream.range(0, 600)));
    assertThat(rows("db.t", "id", "round")).isEqualTo(before);

    assertThat(ingest(folder.resolve(rounds + ".csv")).rowsDeleted()).isEqualTo(600);
    assertThat(rows("db.t", "id", "round")).isEqualTo(model.values().stream().sorted().toList());
  }

  /** Row groups that were sized for the batch would make it over a hundred times as large. */
  @Test
  void oneMoreRowLeavesALargeDeleteFileAboutAsLargeAsItWas() throws IOException {
    upsert(IntStream.range(0, 40_000));
    upsert(IntStream.range(1, 20_000));
    DeleteFile before = onlyDeleteFile();
    upsert(IntStream.of(0));
    DeleteFile after = onlyDeleteFile();
    assertThat(after.recordCount()).isEqualTo(20_000);
    assertThat(after.fileSizeInBytes()).isLessThan(2 * before.fileSizeInBytes());
    assertThat(after.splitOffsets()).hasSizeLessThan(40);
    assertThat(rows("db.t", "id", "round")).isEqualTo(model.values().stream().sorted().toList());
  }

  private IngestResult upsert(IntStream ids) {
    StringBuilder text = new StringBuilder("id,round\n");
    rounds++;
    ids.forEach(
        id -> {
          model.put(id, id + "," + rounds);
          text.append(model.get(id)).append('\n');
        });
    return ingest(append(rounds + ".csv", text.toString()));
  }

  private DeleteFile onlyDeleteFile() throws IOException {
    try (CloseableIterable<FileScanTask> files = table().newScan().planFiles()) {
      List<DeleteFile> deletes = new ArrayList<>();
      files.forEach(file -> deletes.addAll(file.deletes()));
      assertThat(deletes).hasSize(1);
      return deletes.get(0);
    }
  }
}
