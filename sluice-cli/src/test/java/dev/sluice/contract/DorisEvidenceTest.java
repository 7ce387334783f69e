package dev.sluice.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.testkit.doris.Fault;
import dev.sluice.testkit.doris.Request;
import dev.sluice.testkit.doris.SqlAccess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When labels are forgotten or the state is not the newest, delivery finds evidence or stops. */
class DorisEvidenceTest extends DoubleFixture {
  private Orders delivered(Schema schema, DeliveryOptions.Builder options) {
    Orders orders = create(schema);
    orders.append(0, 10);
    deliver(options);
    orders.append(10, 20);
    return orders;
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void aForgottenLoadIsResolvedByCountingOrByItsKeys(boolean keyed, boolean committed) {
    delivered(keyed ? Orders.KEYED : Orders.KEYLESS, options());
    assertThat(dieAt(DoubleFixture::carriesRows, committed, options())).isTrue();
    doris.forgetLabels();
    deliver();
    assertInStep();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutSqlAForgottenLoadWaitsForTheOperator(boolean committed) {
    delivered(Orders.KEYLESS, options());
    doris.settings().sqlAccess(SqlAccess.DENIED);
    dieAt(DoubleFixture::carriesRows, committed, options());
    doris.consumeLabels("shop", 2000);

    String message = assertFails(ErrorCode.LOAD_IN_DOUBT, this::deliver);
    assertThat(message).contains("10 rows", "sluice settle");
    assertThat(targetRows()).hasSize(committed ? 20 : 10);
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> deliverer().settle("another_label", true));
    deliverer().settle(message.replaceFirst(".* loaded (sluice_\\S+) .*", "$1"), committed);
    deliver();
    assertInStep();
  }

  @Test
  void anEarlierLabelShowsThatAnUnknownOneNeverArrived() {
    delivered(Orders.KEYLESS, options());
    doris.settings().sqlAccess(SqlAccess.DENIED);
    dieAt(DoubleFixture::carriesRows, false, options());
    deliver();
    assertInStep();
  }

  @Test
  void aLabelEvictedBetweenRetriesIsNotSentAgain() {
    delivered(Orders.KEYLESS, options());
    doris.beforeReply(
        request -> {
          if (carriesRows(request)) {
            doris.forgetLabels();
            throw new IllegalStateException("lost");
          }
        });
    assertFails(ErrorCode.TARGET_FAILED, this::deliver);
    doris.beforeReply(request -> {});
    deliver();
    assertInStep();
  }

  @Test
  void aQuietTableGoesOnAfterItsLabelsHaveExpired() {
    delivered(Orders.KEYLESS, options().pin(false));
    doris.advanceClock(Duration.ofDays(2));
    deliver(options().pin(false));
    assertInStep();
  }

  @Test
  void withNoEvidenceAtAllOnlyTheUsersWordGoesOn() {
    delivered(Orders.KEYLESS, options().pin(false));
    doris.settings().sqlAccess(SqlAccess.DENIED);
    doris.forgetLabels();
    assertThat(assertFails(ErrorCode.STATE_STALE, () -> deliver(options().pin(false))))
        .contains("--trust-state");
    deliver(options().pin(false).trustState(true));
    assertInStep();
  }

  /**
   * The copy is taken between windows, or in the middle of one. Each kind of evidence is taken away
   * in turn.
   */
  @Test
  void anOlderCopyOfTheStateNeverDoublesOrUndoesRows() throws IOException {
    sinkOptions = sink -> sink.inFlight(1).retries(0);
    for (int variant = 0; variant < 32; variant++) {
      boolean keyed = (variant & 1) != 0;
      DeliveryOptions.Builder options = options().pin((variant & 2) != 0);
      useNewTarget();
      lake.catalog().dropTable(TABLE);
      doris.settings().sqlAccess(SqlAccess.FULL);
      Orders orders = delivered(keyed ? Orders.KEYED : Orders.KEYLESS, options);
      orders.append(20, 200);
      doris.settings().sqlAccess((variant & 4) != 0 ? SqlAccess.DENIED : SqlAccess.FULL);
      if ((variant & 8) != 0) {
        dieAt(DoubleFixture::carriesRows, true, options);
      }
      Path older = copyOfState();
      deliver(options);
      if (keyed) {
        orders.overwrite(100, 150, "later");
        deliver(options);
      }
      if ((variant & 16) != 0) {
        doris.forgetLabels();
      }
      state = older;
      SluiceException refusal = catchThrowableOfType(SluiceException.class, () -> deliver(options));
      if (refusal != null) {
        assertThat(refusal.code())
            .as("variant %d", variant)
            .isIn(ErrorCode.STATE_STALE, ErrorCode.LOAD_IN_DOUBT);
      }
      assertInStep("variant " + variant);
      loseState();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ofTwoHostsThatRaceAtMostOneSends(boolean first) throws IOException {
    sinkOptions = sink -> sink.inFlight(1);
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 5);
    int step = 0;
    for (boolean raced = true; raced; step++) {
      useNewTarget();
      loseState();
      if (!first) {
        deliver(options().pin(false));
        orders.append(step * 2 + 5, step * 2 + 7);
      }
      Path own = state;
      state = first ? folder.resolve("rival" + step) : copyOfState();
      Deliverer rival = deliverer();
      state = own;
      Predicate<Request> moment = requestNumber(step);
      List<Optional<Throwable>> outcomes = new CopyOnWriteArrayList<>();
      doris.beforeRequest(
          request -> {
            if (moment.test(request)) {
              outcomes.add(
                  Optional.ofNullable(
                      catchThrowable(
                          () ->
                              rival.deliver(
                                  TABLE, sink(), options().pin(false).build(), Progress.NONE))));
            }
          });
      outcomes.add(Optional.ofNullable(catchThrowable(() -> deliver(options().pin(false)))));
      doris.beforeRequest(request -> {});
      raced = outcomes.size() == 2;

      assertThat(outcomes.stream().flatMap(Optional::stream))
          .as("step %d", step)
          .allSatisfy(
              e ->
                  assertThat(((SluiceException) e).code())
                      .as(e.getMessage())
                      .isIn(ErrorCode.STATE_STALE, ErrorCode.FULL_RELOAD_NEEDED));
      assertThat(targetRows()).as("step %d", step).doesNotHaveDuplicates();
      if (outcomes.contains(Optional.empty())) {
        assertInStep("step " + step);
      }
    }
    assertThat(step).isGreaterThan(15);
  }

  @Test
  void aRequestThatArrivesAfterAReloadAddsNothing() {
    delivered(Orders.KEYLESS, options());
    doris.settings().settleAfterPolls(Integer.MAX_VALUE).settleAfterRequests(Integer.MAX_VALUE);
    sinkOptions = sink -> sink.retries(0);
    injectIntoRows(Fault.BEGIN_LATE);
    spendsLabels = true;
    assertFails(ErrorCode.NETWORK_ERROR, this::deliver);
    deliver(options().fullReload(true));
    doris.settle();
    assertInStep();
  }

  @Test
  void labelsAreReadableAndNeverShared() {
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 5);
    List<String> labels = new ArrayList<>();
    for (String name :
        List.of("a.b", "a_b", "订单", "账单", "x".repeat(63) + "1", "x".repeat(63) + "2")) {
      target = name;
      labels.addAll(deliver().labels());
      assertInStep(name);
    }
    labels.addAll(deliver(options().fullReload(true)).labels());
    assertThat(labels)
        .hasSize(7)
        .doesNotHaveDuplicates()
        .allMatch(label -> label.matches("[-_A-Za-z0-9]{1,128}"));
    assertThat(labels.get(0)).matches("sluice_shop_a_b_w1_[0-9a-f]{20}_c0");
  }
}
