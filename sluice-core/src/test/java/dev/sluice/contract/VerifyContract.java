package dev.sluice.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.TableSink;
import dev.sluice.verify.Verification;
import dev.sluice.verify.Verification.Finding;
import dev.sluice.verify.Verification.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What every sink that can be read back must do. */
abstract class VerifyContract extends TaggedRowsContract {
  /** Changes the target behind the delivery's back, as if it had been sent these rows instead. */
  abstract void drift(long changed, long missing, long extra);

  private Verification repair(TableSink sink) {
    return deliverer().repair(TABLE, sink, options().build(), Progress.NONE);
  }

  @Test
  void findsAndMendsAChangedAMissingAndAnExtraRow() {
    Orders orders = create(Orders.KEYED);
    long delivered = orders.append(0, 3000);
    deliver();
    orders.append(3000, 3010);
    Verification clean = verify();
    assertThat(clean.findings()).isEmpty();
    assertThat(clean.snapshotId()).hasValue(delivered);
    assertThat(clean.copy()).hasValue(clean.lake());
    assertThat(clean.lake().rows()).isEqualTo(3000);

    drift(7, 1234, 9000);
    assertThat(verify().findings())
        .containsExactlyInAnyOrder(
            new Finding(Kind.CHANGED, "id=\"7\"", "name is \"drift\", and in the lake \"new 7\""),
            new Finding(Kind.MISSING, "id=\"1234\"", "0 there, and 1 in the lake"),
            new Finding(Kind.EXTRA, "id=\"9000\"", "1 there, and 0 in the lake"));
    assertThat(repair(sink()).findings()).hasSize(3);
    assertThat(verify().findings()).isEmpty();
    assertThat(repair(sink()).findings()).isEmpty();
    assertThat(deliver().rows()).isEqualTo(10);
    assertInStep();
  }

  @Test
  void aRepairThatIsKilledAnywhereLeavesTheDeliveryWhole() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 20);
    deliver();
    for (int step = 0; ; step++) {
      drift(1, 2, 9000);
      CrashingSink sink = new CrashingSink(sink(), step);
      Throwable thrown = catchThrowable(() -> repair(sink));
      if (!sink.crashed()) {
        assertThat(thrown).isNull();
        assertThat(step).isGreaterThan(3);
        break;
      }
      orders.append(100 + step, 101 + step);
      deliver();
      assertThat(repair(sink()).findings().size())
          .as("all or nothing, at step %d", step)
          .isIn(0, 3);
      assertInStep(step);
    }
    assertInStep();
  }

  @Test
  void rowsWithoutAKeyAreCountedAndCannotBeRepaired() {
    Orders orders = create(Orders.KEYLESS);
    for (int copy = 0; copy < 12; copy++) {
      orders.append(0, 30);
    }
    deliver();
    assertThat(verify().findings()).isEmpty();
    assertThat(verify().lake().rows()).isEqualTo(360);
    addRow(3, "new 3");
    assertThat(verify().findings())
        .containsExactly(
            new Finding(Kind.EXTRA, "id=\"3\", name=\"new 3\"", "13 there, and 12 in the lake"));
    assertThat(assertFails(ErrorCode.FULL_RELOAD_NEEDED, () -> repair(sink())))
        .contains("append mode");
  }

  abstract void addRow(long id, String name);

  @Test
  void verifiesBesideAnOpenDeliveryButDoesNotRepair() throws IOException {
    create(Orders.KEYED).append(0, 5);
    assertFails(ErrorCode.TARGET_MISMATCH, this::verify);
    try (Delivery running = deliverer().open(TABLE, sink(), options().build())) {
      running.run(Progress.NONE);
      List<String> rounds = new ArrayList<>();
      Progress midway =
          new Progress() {
            @Override
            public void stage(String name, long total, Unit unit) {
              if (name.equals("summing both sides")) {
                rounds.add(assertFails(ErrorCode.TARGET_FAILED, () -> running.run(Progress.NONE)));
              }
            }
          };
      assertThat(deliverer().verify(TABLE, sink(), midway).findings()).isEmpty();
      assertThat(rounds).singleElement().asString().contains("verify is reading");
      assertFails(ErrorCode.STATE_LOCKED, () -> repair(sink()));
      assertThat(running.run(Progress.NONE).rows()).isZero();
    }
  }
}
