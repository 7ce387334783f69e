package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.doris.BackendRoute;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class FollowTest extends DorisFixture {
  private FutureTask<Run> follower;
  private Thread thread;

  private void follow(String table) {
    follower =
        new FutureTask<>(
            () ->
                run(
                    "deliver",
                    table,
                    "--to",
                    database(),
                    "--follow",
                    "--interval",
                    "50ms",
                    "--retries",
                    "0"));
    thread = new Thread(follower);
    thread.start();
  }

  private void await(BooleanSupplier condition) throws Exception {
    while (!condition.getAsBoolean()) {
      assertThat(follower.isDone() ? follower.get() : null).as("a follower that ended").isNull();
      Thread.sleep(10);
    }
  }

  private void awaitRows(String table, String... rows) throws Exception {
    await(() -> rows(table).equals(List.of(rows)));
  }

  @AfterEach
  void interrupt() throws InterruptedException {
    thread.interrupt();
    thread.join();
  }

  @Test
  void aNamespaceGainsTablesAndOutlastsARefusal() throws Exception {
    load("shop.bad", "id,day\n1,2025-01-01\n");
    load("shop.orders", "id,n\n1,1\n", "--key", "id");
    doris.sql("CREATE DATABASE shop");
    doris.sql(
        "CREATE TABLE shop.bad (id BIGINT, day INT) DUPLICATE KEY(id) DISTRIBUTED BY RANDOM BUCKETS"
            + " 1");
    follow("shop.*");
    awaitRows("orders", "1,1");
    assertThat(run("status").status()).isEqualTo(3);
    load("shop.new", "id\n7\n");
    load("shop.orders", "id,n\n1,2\n");
    awaitRows("new", "7");
    awaitRows("orders", "1,2");

    doris.sql("DROP TABLE shop.bad");
    awaitRows("bad", "1,2025-01-01");
    await(() -> run("status").status() == 0);
    interrupt();
    assertThat(follower.get().succeeded().err()).contains("sluice: shop.bad: ", "{\"time\":");
  }

  @Test
  void aSecondDelivererIsRefused() throws Exception {
    load("shop.orders", "id\n1\n");
    follow("shop.orders");
    awaitRows("orders", "1");
    deliver().stopped(3, ErrorCode.STATE_LOCKED);
    run("status").succeeded();
    interrupt();
    deliver().succeeded();
    assertThat(rows("orders")).containsExactly("1");
  }

  @Test
  void oneTableOutlastsAFailureAndEndsAtARefusal() throws Exception {
    load("shop.orders", "id,n\n1,1\n");
    doris.redirectNext(BackendRoute.REFUSING);
    follow("shop.orders");
    awaitRows("orders", "1,1");
    load("shop.orders", "id,n\n1,2\n", "--key", "id");
    assertThat(follower.get().stopped(3, ErrorCode.FULL_RELOAD_NEEDED).err())
        .contains("[NETWORK_ERROR]", "append mode");
    assertThat(rows("orders")).containsExactly("1,1");
  }
}
