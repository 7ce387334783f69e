package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.contract.SinkContract;
import dev.sluice.contract.Store;
import dev.sluice.testkit.doris.DorisDouble;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;

/** Against 4.x, with SQL over the MySQL port. */
class DorisDoubleContractTest extends SinkContract {
  @AutoClose
  final DorisDouble doris = DorisDouble.start(DoubleFixture.USER, DoubleFixture.PASSWORD);

  DorisDoubleContractTest() {
    doris.settings().administrator(true);
  }

  @Override
  protected Store openStore() {
    return new DorisStore(
        "doris://" + doris.frontend().getAuthority() + "/shop",
        DoubleFixture.ENVIRONMENT,
        sink -> sink.retryPause(Duration.ofMillis(1)));
  }

  @AfterEach
  void brokeNoRule() {
    assertThat(doris.violations()).isEmpty();
  }
}
