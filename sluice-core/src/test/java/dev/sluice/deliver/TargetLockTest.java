package dev.sluice.deliver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Progress;
import dev.sluice.internal.io.DirectoryLock;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class TargetLockTest {
  @TempDir Path folder;
  private final CompletableFuture<String> stage = new CompletableFuture<>();
  private final Progress progress =
      new Progress() {
        @Override
        public void stage(String name, long total, Unit unit) {
          stage.complete(name);
        }
      };

  @Test
  void aFreeTurnIsNotSaidToBeWaitedFor() throws IOException {
    TargetLock.await(folder, progress).close();
    assertThat(stage).isNotDone();
  }

  @Test
  void aTakenTurnIsWaitedFor() throws Exception {
    FutureTask<DirectoryLock> next = new FutureTask<>(() -> TargetLock.await(folder, progress));
    try (DirectoryLock taken = TargetLock.take(folder)) {
      new Thread(next).start();
      assertThat(stage.get()).isEqualTo("waiting for the delivery");
    }
    next.get().close();
  }
}
