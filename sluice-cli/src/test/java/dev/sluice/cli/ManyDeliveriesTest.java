package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.doris.DorisSink;
import dev.sluice.internal.io.Closer;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each connection to a journal takes memory outside the heap, so their number must be bounded. */
class ManyDeliveriesTest extends DorisFixture {
  private static final int MOST_CONNECTED = 32;
  private static final int TARGETS = MOST_CONNECTED + 2;

  @Test
  void idleDeliveriesKeepFewConnectionsAndCarryOn() throws IOException {
    load("shop.orders", "id\n1\n");
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(32)), 1, folder.resolve("spill"));
    try (Closer closer = new Closer()) {
      Lake lake = closer.add(Lake.local(folder.resolve("lake")));
      Deliverer deliverer = new Deliverer(lake, resources, folder.resolve("state"));
      List<Delivery> deliveries = new ArrayList<>();
      for (int i = 0; i < TARGETS; i++) {
        DorisSink sink = DorisSink.to(database() + "/copy" + i).environment(environment).build();
        Delivery delivery =
            closer.add(
                deliverer.open(Lake.tableName("shop.orders"), sink, DeliveryOptions.DEFAULTS));
        delivery.run(Progress.NONE);
        deliveries.add(delivery);
      }
      assertThat(connectedJournals()).isBetween(1L, (long) MOST_CONNECTED);

      load("shop.orders", "id\n2\n");
      for (int i : List.of(0, TARGETS - 1)) {
        assertThat(deliveries.get(i).run(Progress.NONE).rows()).isEqualTo(1);
        assertThat(rows("copy" + i)).containsExactly("1", "2");
      }
      assertThat(connectedJournals()).isLessThanOrEqualTo(MOST_CONNECTED);
    }
    assertThat(connectedJournals()).isZero();
  }

  /** SQLite removes a database's log when its last connection closes. */
  private long connectedJournals() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("state"))) {
      return files.filter(file -> file.endsWith("journal.db-wal")).count();
    }
  }
}
