package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.doris.Release;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What its owner has put on a table, and does to it, outlasts stamps and reloads. */
class UsersTableTest extends TableFixture {
  private static final String STAMP = " \\[sluice \\w+ \\w+ %d]";

  private String comment() {
    return (String)
        doris
            .sql(
                "SELECT TABLE_COMMENT FROM information_schema.tables WHERE TABLE_SCHEMA = 'shop'"
                    + " AND TABLE_NAME = 'orders'")
            .get(0)
            .get("TABLE_COMMENT");
  }

  private void createCommented(String literal) {
    keyed("v", "string");
    doris.sql("CREATE DATABASE shop");
    doris.sql(
        "CREATE TABLE shop.orders (id BIGINT NOT NULL, v STRING, extra INT DEFAULT '5') UNIQUE KEY(id) COMMENT %s DISTRIBUTED BY HASH(id) BUCKETS 7"
            .formatted(literal));
  }

  private void deliverWindows(int count) {
    for (int i = 0; i < count; i++) {
      add((long) arrived().size(), "a");
      deliver();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V4"})
  void aCommentWithAnApostropheIsStampedAndReloadedUnchanged(Release release) {
    doris.settings().release(release);
    createCommented("\"customer's orders\"");
    deliverWindows(3);
    assertThat(comment()).matches("customer's orders" + STAMP.formatted(3));
    reload();
    assertThat(comment()).matches("customer's orders" + STAMP.formatted(1));
    assertThat(definition()).contains("BUCKETS 7");
    assertThat(arrived("id", "extra")).containsExactly("0|5", "1|5", "2|5");
  }

  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V4"})
  void aCommentThatNeedsEscapesIsLeftAlone(Release release) {
    doris.settings().release(release);
    createCommented("'C:\\\\x, \"a\" and \\'b\\''");
    deliverWindows(3);
    reload();
    assertThat(comment()).isEqualTo("C:\\x, \"a\" and 'b'");
    assertThat(arrived()).hasSize(3);
  }

  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V4"})
  void aStampAfterACommentThatNeedsEscapesGoesOn(Release release) {
    doris.settings().release(release);
    createCommented("'x'");
    deliverWindows(1);
    doris.sql("ALTER TABLE shop.orders MODIFY COMMENT 'customer\\\\\\'s " + comment() + "'");
    String before = comment();
    deliverWindows(2);
    assertThat(comment()).contains("\\").isEqualTo(before.replace(" 1]", " 3]"));
  }

  @Test
  void aReloadKeepsStructFieldsWhoseNamesNeedQuotes() {
    Types.StructType struct =
        Types.StructType.of(
            Types.NestedField.optional(100, "order", type("int")),
            Types.NestedField.optional(101, "unit price", type("int")));
    keyed("v", struct);
    add(1L, GenericRecord.create(struct).copy("order", 2, "unit price", 3));
    sink.buckets(7);
    deliver();
    sink = newSink();
    reload();
    assertThat(arrived("v")).containsExactly("{order=2, unit price=3}");
    assertThat(definition()).contains("BUCKETS 7");
  }

  @Test
  void aColumnsDefaultIsNeverSentAsAStatement() {
    keyed("v", "string");
    doris.sql("CREATE DATABASE shop");
    doris.sql(
        "CREATE TABLE shop.orders (id BIGINT NOT NULL, v STRING DEFAULT '\"); DROP TABLE other;"
            + " --') UNIQUE KEY(id) COMMENT \"customer's orders\" DISTRIBUTED BY HASH(id)");
    deliverWindows(1);
    assertStops(this::reload, ErrorCode.DDL_NEEDED, "LIKE");
    assertThat(doris.requests()).noneMatch(request -> request.statement().contains("other"));
  }

  @Test
  void aReloadKeepsAChangeOfColumnsThatIsRunning() {
    createCommented("''");
    deliverWindows(1);
    doris.sql("ALTER TABLE shop.orders MODIFY COLUMN extra BIGINT DEFAULT '5'");
    assertThat(indexes()).contains("__doris_shadow_orders");
    reload();
    assertThat(definition()).contains("`extra` bigint");
    assertThat(arrived()).hasSize(1);
  }

  @Test
  void aChangeOfColumnsDuringAReloadIsNotTakenForARollup() {
    createCommented("''");
    deliverWindows(1);
    doris.beforeReply(
        request -> {
          if (request.label().endsWith("_c0") && request.isLoad()) {
            doris.sql("ALTER TABLE shop.orders MODIFY COLUMN extra BIGINT DEFAULT '5'");
          }
        });
    doris.settings().settleAfterRequests(20);
    reload();
    assertThat(doris.tables("shop")).containsExactly("orders");
    assertThat(arrived()).hasSize(1);
  }

  private List<Object> indexes() {
    return doris.sql("DESC shop.orders ALL").stream().map(row -> row.get("IndexName")).toList();
  }

  @Test
  void aReloadWaitsUntilItsTableHasTheRollups() {
    createCommented("''");
    deliverWindows(1);
    doris.sql("ALTER TABLE shop.orders ADD ROLLUP by_v (id, v)");
    doris.settle();
    String message = assertStops(this::reload, ErrorCode.DDL_NEEDED, "by_v");
    String stage = doris.tables("shop").get(1);
    assertThat(message).contains(stage);

    doris.sql("ALTER TABLE shop." + stage + " ADD ROLLUP by_v (id, v)");
    doris.settle();
    deliver();
    assertThat(doris.tables("shop")).containsExactly("orders");
    assertThat(indexes()).contains("by_v");
    assertThat(arrived()).hasSize(1);
  }

  @Test
  void aRollupAddedDuringAReloadIsNotDroppedEither() {
    createCommented("''");
    deliverWindows(1);
    doris.beforeReply(
        request -> {
          if (request.label().endsWith("_c0") && request.isLoad()) {
            doris.sql("ALTER TABLE shop.orders ADD ROLLUP by_v (id, v)");
          }
        });
    doris.settings().settleAfterRequests(20);
    assertStops(this::reload, ErrorCode.DDL_NEEDED, "by_v");
    assertThat(indexes()).contains("by_v");
    doris.sql("ALTER TABLE shop.orders DROP ROLLUP by_v");
    deliver();
    assertThat(doris.tables("shop")).containsExactly("orders");
  }

  @Test
  void someonesBackgroundJobIsWaitedFor() {
    createCommented("''");
    deliverWindows(1);
    doris.sql("ALTER TABLE shop.orders ADD ROLLUP by_v (id, v)");
    deliverWindows(1);
    assertThat(comment()).endsWith(" 2]");
  }

  @Test
  void aJobThatOutlastsTheWaitIsAFailureThatPasses() {
    createCommented("''");
    deliverWindows(1);
    doris.settings().settleAfterRequests(Integer.MAX_VALUE);
    doris.sql("ALTER TABLE shop.orders ADD ROLLUP by_v (id, v)");
    sink.requestTimeout(Duration.ofSeconds(2)).retryPause(Duration.ofMillis(50));
    assertStops(() -> deliverWindows(1), ErrorCode.TARGET_FAILED, "ROLLUP");
    doris.settle();
    deliver();
    assertThat(arrived()).hasSize(2);
  }
}
