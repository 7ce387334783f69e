package dev.sluice.maintain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.load.LakeTest;
import dev.sluice.testkit.lake.TableRows;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ExpiryRaceTest extends LakeTest {
  @Test
  void aSnapshotThatIsTaggedWhileItExpiresStays() {
    long first = load(request(file("a.csv", "id", "1"))).snapshotId().orElseThrow();
    load(request(file("b.csv", "id", "2")));
    aroundCommit =
        commit -> {
          aroundCommit = Runnable::run;
          table().manageSnapshots().createTag("late", first).commit();
          commit.run();
        };
    new Maintainer(
            lake, new Resources(MemoryBudget.of(memory), 1, spill()), folder.resolve("state"))
        .maintain(
            TABLE,
            MaintenanceOptions.builder().compact(false).keepSnapshots(Duration.ZERO).build(),
            Progress.NONE);
    assertThat(table().refs()).containsKey("late");
    assertThat(TableRows.at(table(), first)).hasSize(1);
  }
}
