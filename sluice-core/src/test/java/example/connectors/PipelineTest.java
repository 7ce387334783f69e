package example.connectors;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Resources;
import dev.sluice.deliver.TableSink;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.IngestResult;
import dev.sluice.ingest.Ingestion;
import dev.sluice.lake.Lake;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.PipelineDelivery;
import dev.sluice.pipeline.PipelineListener;
import dev.sluice.pipeline.PipelineTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A program with a source and a sink of its own runs them as a pipeline. */
@Timeout(60)
class PipelineTest {
  @TempDir Path folder;
  private Lake lake;
  private Resources resources;
  private NamesSink sink;

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("lake"));
    resources = new Resources(MemoryBudget.of(ByteSize.mebibytes(96)), 1, folder.resolve("spill"));
    sink = new NamesSink(folder.resolve("names.db"));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  private Pipeline example(EventSource source, Function<TableIdentifier, TableSink> sinks) {
    Path state = folder.resolve("state");
    // The manual's example starts here.
    PipelineDelivery everyTable =
        PipelineDelivery.of(Lake.tableName("crm.*"), sinks).interval(Duration.ofSeconds(1)).build();
    Pipeline pipeline =
        Pipeline.builder()
            .source(source, IngestOptions.DEFAULTS, MaintenanceOptions.DEFAULTS)
            .delivery(everyTable)
            .build(lake, resources, state);
    // It ends here.
    return pipeline;
  }

  @Test
  void theManualShowsThisVeryCode() throws IOException {
    String source = Files.readString(Path.of("src/test/java/example/connectors/PipelineTest.java"));
    String example = source.split("starts here.\n")[1].split("// It ends")[0].stripIndent().strip();
    assertThat(Files.readString(Path.of("../docs/library.md"))).contains(example);
  }

  @Test
  void oneRunDeliversAllAndTheNextOnlyWhatIsNew() throws SQLException {
    List<String> log = new ArrayList<>();
    for (List<String> more : List.of(List.of("1=Ada", "2=Bo"), List.of("1=", "2=Bob", "3=Cy"))) {
      log.addAll(more);
      Pipeline pipeline = example(new NamesSource("crm", log), table -> sink);
      assertThat(pipeline.runOnce(PipelineListener.NONE)).isTrue();
      assertThat(pipeline.tasks().stream().map(task -> task.name() + " " + task.counts().rows()))
          .containsExactly("crm " + more.size(), "crm.names " + more.size());
      assertThatThrownBy(() -> pipeline.run(PipelineListener.NONE))
          .hasMessageContaining("Build another");
    }
    assertThat(ConnectorsTest.rows(sink)).isEqualTo("2=Bob,3=Cy");
  }

  @Test
  void aFailedSourceStartsAgainAndStoppingDeliversWhatItCommitted() throws SQLException {
    NamesSource names = new NamesSource("crm", List.of("1=Ada"));
    AtomicBoolean down = new AtomicBoolean(true);
    EventSource flaky =
        new EventSource() {
          @Override
          public String id() {
            return names.id();
          }

          @Override
          public void run(Ingestion ingestion) throws IOException {
            if (down.getAndSet(false)) {
              throw new IOException("The line is down");
            }
            names.run(ingestion);
          }
        };
    Pipeline pipeline = example(flaky, table -> sink);
    PipelineListener stopper =
        new PipelineListener() {
          @Override
          public void committed(PipelineTask task, IngestResult total) {
            pipeline.stop();
          }
        };
    assertThat(pipeline.run(stopper)).isTrue();
    assertThat(pipeline.tasks().get(0).counts().errors()).isEqualTo(1);
    assertThat(pipeline.isHealthy()).isTrue();
    assertThat(ConnectorsTest.rows(sink)).isEqualTo("1=Ada");
  }

  @Test
  void aTargetThatFailsStopsNoOther() throws SQLException {
    NamesSink unreachable = new NamesSink(folder.resolve("missing/names.db"));
    TableIdentifier names = Lake.tableName("crm.names");
    Pipeline pipeline =
        Pipeline.builder()
            .unmaintainedSource(new NamesSource("crm", List.of("1=Ada")), IngestOptions.DEFAULTS)
            .delivery(PipelineDelivery.of(names, table -> unreachable).onThread("one").build())
            .delivery(PipelineDelivery.of(names, table -> sink).onThread("one").build())
            .build(lake, resources, folder.resolve("state"));
    pipeline.runOnce(PipelineListener.NONE);
    assertThat(pipeline.tasks())
        .filteredOn(task -> task.problem().isPresent())
        .extracting(task -> task.target().orElseThrow())
        .containsExactly(unreachable.address());
    assertThat(ConnectorsTest.rows(sink)).isEqualTo("1=Ada");
  }
}
