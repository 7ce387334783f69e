package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.testkit.doris.BackendRoute;
import dev.sluice.testkit.doris.Release;
import dev.sluice.testkit.doris.SqlAccess;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Values arrive exactly, or are refused, where one release of Doris reads them unlike another. */
class ReleasesTest extends TableFixture {
  private static final Types.ListType STRINGS =
      Types.ListType.ofOptional(100, Types.StringType.get());

  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V3_0", "V4"})
  void csvNeitherAddsNorLosesQuotes(Release release) {
    doris.settings().release(release);
    keyed("v", "string");
    List<String> kinds =
        List.of("abc", "", "\"abc\"", "'abc'", "''", "'", "'é'", "'a\"'", "\\N", "'\\N'", "it's");
    // Enough rows for the encoder of runs as well as that of single rows.
    List<String> texts = IntStream.range(0, 220).mapToObj(i -> kinds.get(i % 11)).toList();
    append(IntStream.range(0, 220).mapToObj(i -> row((long) i, texts.get(i))).toList());
    sink.format(DorisSink.Format.CSV);
    deliver();
    assertThat(arrived("v")).containsExactlyInAnyOrderElementsOf(texts);
  }

  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V4"})
  void aColumnWithADotInItsNameGetsItsValues(Release release) {
    doris.settings().release(release);
    keyed("user.id", "long");
    append(List.of(row(1L, 10L), row(2L, 20L)));
    deliver();
    delete(1);
    deliver();
    assertThat(arrived("id", "user.id")).containsExactly("2|20");
  }

  @Test
  void csvTakesADottedNameOnlyWhereDorisCanMatchIt() {
    keyed("user.id", "long");
    add(1L, 10L);
    sink.format(DorisSink.Format.CSV);
    assertStops(this::deliver, ErrorCode.UNSUPPORTED, "user.id", "--format");
    doris.settings().release(Release.V2_1);
    sink = newSink().format(DorisSink.Format.CSV);
    deliver();
    assertThat(arrived("user.id")).containsExactly("10");
  }

  @Test
  void anUpgradeOfDorisUnderARunningDeliveryIsNoticed() {
    doris.settings().release(Release.V3_0);
    keyed("user.id", "long");
    add(1L, 10L);
    DorisSink running = sink.format(DorisSink.Format.CSV).build();
    deliver(running, DeliveryOptions.builder());
    doris.settings().release(Release.V4);
    add(2L, 20L);
    assertStops(
        () -> deliver(running, DeliveryOptions.builder()), ErrorCode.UNSUPPORTED, "user.id");
    assertThat(arrived("user.id")).containsExactly("10");
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "DENIED"})
  void anEarlyReleaseIsRefusedNestedStrings(SqlAccess access) {
    doris.settings().release(Release.EARLY_2_1).sqlAccess(access);
    keyed("v", STRINGS);
    createTarget("id BIGINT NOT NULL, v ARRAY<STRING>", "UNIQUE", "id");
    add(1L, List.of("O'Brien", "C:\\x"));
    sink.columnType("v", "ARRAY<STRING>");
    assertStops(this::deliverOnTop, ErrorCode.UNSUPPORTED, "2.1.4", "2.1.6", "\"v\"");
    assertThat(arrived()).isEmpty();

    doris.settings().release(Release.V2_1);
    deliverOnTop();
    assertThat(arrived("v")).containsExactly("[O'Brien, C:\\x]");
  }

  @Test
  void anEarlyReleaseTakesJsonAndNestedValuesAsText() {
    doris.settings().release(Release.EARLY_2_1);
    keyed("v", STRINGS, "n", "decimal(9,0)");
    add(1L, List.of("O'Brien"), new BigDecimal("123456789"));
    sink.columnType("v", "STRING");
    deliver();
    assertThat(arrived("v", "n")).containsExactly("[\"O'Brien\"]|123456789");
    assertThat(verify().isClean()).isTrue();
  }

  @Test
  void havingNoBackendToAskForItsReleaseIsAFailureThatPasses() {
    doris.settings().sqlAccess(SqlAccess.DENIED);
    keyed("v", "string");
    createTarget("id BIGINT NOT NULL, v STRING", "UNIQUE", "id");
    add(1L, "a");
    sink.format(DorisSink.Format.CSV);
    doris.redirectNext(BackendRoute.NONE);
    assertStops(this::deliverOnTop, ErrorCode.TARGET_FAILED, "No backend");
    assertThat(deliverOnTop()).isOne();
  }

  @Test
  void anEarlyReleaseIsRefusedCsv() {
    doris.settings().release(Release.EARLY_2_1);
    keyed("v", "string");
    add(1L, "two\nlines");
    sink.format(DorisSink.Format.CSV);
    assertStops(this::deliver, ErrorCode.UNSUPPORTED, "2.1.4", "--format");
    sink = newSink();
    deliver();
    assertThat(arrived("v")).containsExactly("two\nlines");
  }

  @ParameterizedTest
  @EnumSource(names = {"V3_0", "V4"})
  void verifyAcceptsFloatsThatAreShownWithFewerDigits(Release release) {
    doris.settings().release(release);
    keyed("d", "double", "f", "float", "ds", Types.ListType.ofOptional(100, type("double")));
    List<Record> rows = new ArrayList<>();
    rows.add(row(0L, 0.1 + 0.2, 16_777_215f, List.of(0.1 + 0.2)));
    rows.add(row(1L, Double.MAX_VALUE, Float.MAX_VALUE, List.of(Double.MIN_VALUE)));
    Random random = new Random(7);
    for (long id = 2; id < 300; id++) {
      double value = Math.scalb(random.nextGaussian(), random.nextInt(200) - 100);
      rows.add(row(id, value, (float) value, List.of(value)));
    }
    append(rows);
    deliver();
    assertThat(verify().isClean()).isTrue();

    doris.sql(
        "INSERT INTO shop.orders VALUES (0, '0.3000000000000001', '16777215',"
            + " '[0.30000000000000004]')");
    assertThat(verify().isClean()).isFalse();
  }

  @Test
  void aDefaultOfTheCurrentTimeStaysInTheClustersZone() {
    keyed("at", "timestamptz");
    createTarget(
        "id BIGINT NOT NULL, at DATETIME(6), loaded DATETIME DEFAULT CURRENT_TIMESTAMP",
        "UNIQUE",
        "id");
    add(1L, LocalDateTime.of(2020, 5, 5, 5, 5).atOffset(ZoneOffset.UTC));
    deliver();
    assertThat(arrived("at", "loaded")).containsExactly("2020-05-05T05:05|2026-01-01T00:00");
  }

  @Test
  void aSequenceMappingIsRefusedLikeASequenceColumn() {
    keyed("v", "string", "s", "long");
    createTarget(
        "id BIGINT NOT NULL, v STRING, s BIGINT",
        "UNIQUE",
        "id",
        "PROPERTIES ('sequence_mapping.s' = 'v')");
    add(1L, "a", 1L);
    assertStops(this::deliver, ErrorCode.TARGET_MISMATCH, "sequence column");
  }

  @Test
  void columnsThatDorisFillsNeedNoValue() {
    keyed("v", "string");
    createTarget(
        "id BIGINT NOT NULL, v STRING, n BIGINT NOT NULL AUTO_INCREMENT, g BIGINT AS (id) NOT NULL",
        "UNIQUE",
        "id");
    add(7L, "a");
    deliver();
    assertThat(arrived("v", "g")).containsExactly("a|7");
  }

  @Test
  void aGeneratedColumnIsNotGivenValuesThatItWouldDiscard() {
    keyed("g", "long");
    createTarget("id BIGINT NOT NULL, g BIGINT AS (id)", "UNIQUE", "id");
    add(7L, 8L);
    assertStops(this::deliver, ErrorCode.TARGET_MISMATCH, "generates", "--exclude");
    sink.exclude("g");
    deliver();
    assertThat(arrived("g")).containsExactly("7");
  }

  @Test
  void aHiddenKeyThatIsLongerThanTheRowsIsFoundOut() {
    doris.settings().release(Release.V3_0).sqlAccess(SqlAccess.DENIED);
    keyed("region", "int", "v", "string");
    createTarget("id BIGINT NOT NULL, region INT, v STRING", "UNIQUE", "id, region");
    add(1L, 2, "a");
    assertStops(this::deliverOnTop, ErrorCode.TARGET_MISMATCH, "unique key", "--key");
    assertThat(arrived()).isEmpty();
    deliverOnTop("id", "region");
    assertThat(arrived("v")).containsExactly("a");
  }

  @Test
  void aHiddenKeyThatIsShorterThanTheRowsIsFoundOut() {
    doris.settings().release(Release.V3_0).sqlAccess(SqlAccess.DENIED);
    keyless("region", "int", "v", "string");
    createTarget("id BIGINT NOT NULL, region INT, v STRING", "UNIQUE", "id");
    append(List.of(row(1L, 2, "a"), row(1L, 3, "b")));
    assertStops(() -> deliverOnTop("id", "region"), ErrorCode.TARGET_MISMATCH, "unique key");
    assertThat(arrived()).isEmpty();
  }
}
