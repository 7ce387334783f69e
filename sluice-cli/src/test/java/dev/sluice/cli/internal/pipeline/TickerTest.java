package dev.sluice.cli.internal.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cli.internal.watch.EventLog;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class TickerTest {
  @Test
  void goesOnAfterTheHeapRanOut() throws InterruptedException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    EventLog log = new EventLog(new PrintStream(text, true, UTF_8), false);
    CountDownLatch ticks = new CountDownLatch(2);
    Runnable work =
        () -> {
          ticks.countDown();
          if (ticks.getCount() == 1) {
            throw new OutOfMemoryError();
          }
        };
    try (Ticker ticker = new Ticker(Duration.ofMillis(1), log, work)) {
      ticks.await();
    }
    assertThat(text.toString(UTF_8).lines()).singleElement().asString().contains("Raise --memory");
  }
}
