package dev.sluice.ingest.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Progress;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThrottleTest {
  private static final long SECOND = 1_000_000_000;

  private long now;

  /**
   * The seconds that a thousand events of a hundred bytes take, if each waits as long as it is
   * told.
   */
  private double seconds(Throttle throttle) {
    long started = now;
    for (int i = 0; i < 1000; i++) {
      if (throttle.count(1, 100, () -> now)) {
        now += throttle.delay(now);
      }
    }
    return (double) (now - started) / SECOND;
  }

  private static Throttle throttle(String limit) {
    return new Throttle(RateLimit.parse(limit), Progress.NONE);
  }

  @ParameterizedTest
  @CsvSource({"off,0", "auto,0", "100,10", "50000b/s,2", "1kb,97.66"})
  void pacesRowsOrBytes(String limit, double expected) {
    assertThat(seconds(throttle(limit))).isCloseTo(expected, Offset.offset(0.01));
  }

  @Test
  void aPauseEarnsOnlyAShortBurst() {
    Throttle throttle = throttle("100");
    seconds(throttle);
    now += 3600 * SECOND;
    assertThat(seconds(throttle)).isCloseTo(9.9, Offset.offset(0.01));
  }

  @Test
  void autoBacksOffWhileWritingLagsAndThenRecovers() {
    Throttle throttle = throttle("auto");
    throttle.batchWritten(10_000, SECOND, 8 * SECOND);
    assertThat(seconds(throttle)).isCloseTo(1, Offset.offset(0.01));
    throttle.batchWritten(10_000, 10 * SECOND, SECOND);
    assertThat(seconds(throttle)).isCloseTo(0.8, Offset.offset(0.01));
  }
}
