package dev.sluice.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.pipeline.PipelineTask.State;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** When a problem counts against health, and how long its task waits. */
class PipelineTaskTest {
  private static final SluiceException DOWN = new SluiceException(ErrorCode.NETWORK_ERROR, "Down.");

  private Instant now = Instant.EPOCH;
  private final PipelineTask delivery =
      new PipelineTask("a.b", "target", null, PipelineListener.NONE, () -> now);
  private final PipelineTask source =
      new PipelineTask("source", null, null, PipelineListener.NONE, () -> now);

  @Test
  void aFailureCountsAfterAMinuteAndARefusalAtOnce() {
    assertThat(Stream.generate(() -> delivery.failed(DOWN).toSeconds()).limit(7))
        .containsExactly(1L, 2L, 4L, 8L, 16L, 30L, 30L);
    assertThat(delivery.state().isHealthy()).isTrue();
    now = now.plusSeconds(60);
    assertThat(delivery.state().isHealthy()).isFalse();
    assertThat(delivery.lag()).hasSeconds(60);
    delivery.caughtUp(now);
    assertThat(delivery.state()).isEqualTo(State.RUNNING);
    assertThat(delivery.problem()).isEmpty();
    delivery.failed(new SluiceException(ErrorCode.DDL_NEEDED, "Run this."));
    assertThat(delivery.state().isHealthy()).isFalse();
  }

  @Test
  void aRoundThatMakesNoProgressIsUnhealthyButOneThatWaitsIsNot() {
    delivery.working();
    now = now.plusSeconds(290);
    delivery.start().advance(1);
    now = now.plusSeconds(290);
    assertThat(delivery.state()).isEqualTo(State.RUNNING);
    now = now.plusSeconds(20);
    assertThat(delivery.state()).isEqualTo(State.FAILING);

    delivery.postponed(DOWN);
    now = now.plusSeconds(3600);
    assertThat(delivery.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void anIdleSourceRecoversByNotFailingAgain() {
    source.failed(DOWN);
    source.retrying(Duration.ofSeconds(45));
    now = now.plusSeconds(40);
    source.failed(DOWN);
    now = now.plusSeconds(30);
    assertThat(source.state()).isEqualTo(State.FAILING);
    source.retrying(Duration.ofSeconds(45));
    now = now.plusSeconds(46);
    assertThat(source.state()).isEqualTo(State.RUNNING);
  }
}
