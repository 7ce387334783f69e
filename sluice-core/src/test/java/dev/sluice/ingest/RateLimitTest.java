package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits on a running ingestion. {@code ThrottleTest} has the arithmetic. */
@Timeout(120)
class RateLimitTest extends IngestFixture {
  /** At a byte a second, the event would be held for days. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHeldEventIsCommittedAndThePropertyLetsItGo(boolean overall) throws InterruptedException {
    options.rateLimit(overall ? null : TABLE, "1b").commitInterval(Duration.ofMillis(100));
    CompletableFuture<IngestResult> run =
        CompletableFuture.supplyAsync(() -> insert(1, ORDERS, 1L, "eu", "x".repeat(1 << 18)));
    while (!run.isDone() && lake.find(TABLE).map(Table::currentSnapshot).isEmpty()) {
      Thread.sleep(20);
    }
    assertThat(run).isNotDone();
    lake.table(overall ? lake.tables(Namespace.of("_sluice")).get(0) : TABLE)
        .updateProperties()
        .set("sluice.rate-limit", "off")
        .commit();
    assertThat(run.join().events()).isOne();
  }

  @Test
  void autoHoldsEventsUpAfterABatchWasSlowerToWriteThanToFill() {
    options.rateLimit(null, "auto");
    long start = System.nanoTime();
    try (Ingestion ingestion = open()) {
      TableWriter writer = ingestion.writer(ORDERS);
      writer.insert(at(0), row(ORDERS, 0L));
      long slowly = System.nanoTime() - start + Duration.ofMillis(500).toNanos();
      afterCommits(
          0,
          commit -> {
            for (long end = System.nanoTime() + slowly; System.nanoTime() - end < 0; ) {
              LockSupport.parkNanos(slowly / 10);
            }
            commit.run();
          });
      commit(ingestion);
      long resumed = System.nanoTime();
      for (long id = 1; id <= 150; id++) {
        writer.insert(at(id), row(ORDERS, id));
      }
      // The least rate is 100 a second, and a slow machine can only add to the time.
      assertThat(Duration.ofNanos(System.nanoTime() - resumed))
          .isGreaterThan(Duration.ofSeconds(1));
      commit(ingestion);
    }
    assertThat(rows()).hasSize(151);
  }

  @Test
  void aLimitThatCannotBeReadIsRefusedOrReported() {
    stops(ErrorCode.INVALID_ARGUMENT, () -> options.rateLimit(null, "5k"));
    insert(1, ORDERS, 1L);
    table().updateProperties().set("sluice.rate-limit", "fast").commit();
    insert(2, ORDERS, 2L);
    assertThat(notes).singleElement().asString().contains("sluice.rate-limit", "\"fast\"");
  }
}
