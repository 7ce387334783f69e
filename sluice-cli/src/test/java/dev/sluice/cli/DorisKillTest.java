package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.doris.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A real process, stopped or killed when Doris has committed a load and not yet said so. */
@Tag("slow")
class DorisKillTest extends DorisFixture {
  private static final int ROWS = 3000;

  /** Its logs go to a file, which is searched for the password with all the others. */
  private Process start(String... options) throws IOException {
    return startCommand(delivering(options));
  }

  private Process startCommand(String... arguments) throws IOException {
    ProcessBuilder builder =
        Processes.sluice(arguments)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()));
    builder.environment().putAll(environment);
    return builder.start();
  }

  @Test
  void aPipelineThatIsToldToStopDoesNotWaitForAFrozenBackend() throws Exception {
    load("shop.orders", "id\n1\n");
    CompletableFuture<Boolean> frozen = new CompletableFuture<>();
    doris.chooseFaults(
        load ->
            load.contentLength() > 0 && frozen.complete(true)
                ? Fault.COMMIT_THEN_HANG
                : Fault.NONE);
    Path pipeline =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            "deliveries: [{table: shop.orders, to: '%s', request-timeout: 1h}]"
                .formatted(database()));
    Process process = startCommand("run", pipeline.toString());
    try {
      CompletableFuture.anyOf(frozen, process.onExit()).get(5, TimeUnit.MINUTES);
      assertThat(frozen).as(Files.readString(folder.resolve("log"))).isDone();
      process.destroy();
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly().waitFor();
    }
    deliver().succeeded();
    assertThat(rows("orders")).containsExactly("1");
  }

  @Test
  void theSameCommandSendsOnlyWhatIsMissing() throws Exception {
    List<String> ids = IntStream.range(0, ROWS).mapToObj(Integer::toString).toList();
    load("shop.orders", "id\n" + String.join("\n", ids));
    CompletableFuture<Process> victim = new CompletableFuture<>();
    AtomicInteger loads = new AtomicInteger();
    doris.beforeReply(
        request -> {
          if (request.isLoad() && request.bodyBytes() > 0 && loads.incrementAndGet() == 3) {
            victim.join().destroyForcibly().onExit().join();
          }
        });
    victim.complete(start("--chunk-size", "2k", "--in-flight", "1", "--verbose"));
    assertThat(victim.get().waitFor()).isEqualTo(137);
    assertThat(rows("orders")).hasSizeBetween(1, ROWS - 1);
    assertThat(run("status").succeeded().out()).contains("a window is unfinished");

    // Neither a newer snapshot nor another chunk size may change the unfinished window.
    load("shop.orders", "id\n-1\n");
    assertThat(start("--chunk-size", "1m", "--verbose").waitFor()).isZero();
    assertThat(rows("orders")).hasSize(ROWS + 1).doesNotHaveDuplicates().contains("-1");
    assertThat(doris.committedTwice("shop", "orders")).isFalse();
    assertThat(Files.readString(folder.resolve("log"))).contains("\"windows\":2");
  }
}
