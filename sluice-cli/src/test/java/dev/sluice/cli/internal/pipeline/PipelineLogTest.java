package dev.sluice.cli.internal.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.cli.internal.watch.Board;
import dev.sluice.cli.internal.watch.EventLog;
import dev.sluice.cli.internal.watch.Health;
import dev.sluice.deliver.TableSink;
import dev.sluice.lake.Lake;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.PipelineDelivery;
import dev.sluice.sql.DuckDbSink;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipelineLogTest {
  @Test
  void aRepeatedFailureIsLoggedOnceAndOnlyARefusalIsUnhealthyAtOnce(@TempDir Path folder) {
    SluiceException down = new SluiceException(ErrorCode.NETWORK_ERROR, "Down.");
    SluiceException refused = new SluiceException(ErrorCode.DDL_NEEDED, "Run this.");
    for (SluiceException error : List.of(down, refused)) {
      ByteArrayOutputStream lines = new ByteArrayOutputStream();
      Board board = new Board(ByteSize.mebibytes(512), (task, problem) -> "Words.");
      PipelineLog log =
          new PipelineLog(new EventLog(new PrintStream(lines, true, UTF_8), false), board);
      Pipeline pipeline = runOnceWith(error, log, folder);
      board.watch(pipeline);
      log.failed(pipeline.tasks().get(0), error);

      assertThat(lines.toString(UTF_8)).hasLineCount(1).contains(error.code().name());
      assertThat(Health.of(board)).containsEntry("healthy", error.equals(down));
    }
  }

  private static Pipeline runOnceWith(SluiceException error, PipelineLog log, Path folder) {
    TableSink sink =
        DuckDbSink.of(folder.resolve("a.duckdb"), Lake.tableName("a.b"), ByteSize.mebibytes(256));
    PipelineDelivery failing =
        PipelineDelivery.of(Lake.tableName("a.b"), table -> sink)
            .precondition(
                lake -> {
                  throw error;
                })
            .build();
    Resources resources = new Resources(MemoryBudget.of(ByteSize.mebibytes(32)), 1, folder);
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      Pipeline pipeline = Pipeline.builder().delivery(failing).build(lake, resources, folder);
      pipeline.runOnce(log);
      return pipeline;
    }
  }
}
