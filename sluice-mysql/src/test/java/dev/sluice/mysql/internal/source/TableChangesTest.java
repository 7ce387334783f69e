package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cdc.LogEntry;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What each server's events of rows come to. */
@ParameterizedClass
@EnumSource(Recording.Flavor.class)
class TableChangesTest {
  private static Recording recording;

  @Parameter Recording.Flavor flavor;
  private RecordedSource source;

  @BeforeParameterizedClassInvocation
  static void open(Recording.Flavor flavor) throws Exception {
    recording =
        new Recording(
            flavor,
            "rows",
            "CREATE TABLE orders (id INT PRIMARY KEY, n TINYINT UNSIGNED, note VARCHAR(9))",
            "CREATE TABLE visits (page INT, note VARCHAR(9))",
            "INSERT INTO orders VALUES (1, 200, 'one'), (2, NULL, 'two')",
            "INSERT INTO visits VALUES (7, 'seen')",
            "CREATE DATABASE other",
            "CREATE TABLE other.orders (id INT)");
  }

  @AfterParameterizedClassInvocation
  static void close() throws Exception {
    recording.close();
  }

  @BeforeEach
  void follow() throws Exception {
    source = new RecordedSource(recording);
  }

  @Test
  void updatesAndDeletesHaveTheWholeOldRow() throws Exception {
    assertThat(
            source.summaryOf(
                "UPDATE orders SET id = id + 10, n = 5",
                "DELETE FROM orders WHERE id = 11",
                "DELETE FROM visits"))
        .containsExactly(
            "UPDATE orders [id=1, n=200, note=one] [id=11, n=5, note=one]",
            "UPDATE orders [id=2, n=null, note=two] [id=12, n=5, note=two]",
            "DELETE orders [id=11, n=5, note=one]",
            "DELETE visits [page=7, note=seen]");
  }

  @Test
  void theRowsOfOneEventHavePositionsInOrder() throws Exception {
    assertThat(source.entriesOf("INSERT INTO orders (id) VALUES (3), (4), (5)"))
        .extracting(entry -> ((LogEntry.Change) entry).position().minor())
        .containsExactly(0L, 1L, 2L);
  }

  @Test
  void aTableOfTheSameNameInAnotherDatabaseIsPassedOver() throws Exception {
    assertThat(source.summaryOf("INSERT INTO other.orders VALUES (1)")).isEmpty();
  }

  @Test
  void rowsFollowColumnsThatAreAddedDroppedAndWidened() throws Exception {
    assertThat(
            source.summaryOf(
                "ALTER TABLE orders ADD a INT FIRST, ADD b INT AFTER id, DROP note, MODIFY n INT"
                    + " UNSIGNED"))
        .containsExactly("redefined");
    source.review();

    assertThat(source.summaryOf("INSERT INTO orders (id, n, a, b) VALUES (3, 4000000000, 5, 6)"))
        .containsExactly("INSERT orders [a=5, id=3, b=6, n=4000000000]");
  }

  @Test
  void aRowIsReadInItsOwnLayoutThoughTheCatalogIsAhead() throws Exception {
    source.entriesOf(
        "SET sql_log_bin = 0",
        "ALTER TABLE orders MODIFY n INT UNSIGNED, ADD a INT FIRST, DROP note");
    source.review();
    recording.reset();

    assertThat(source.summaryOf("INSERT INTO orders VALUES (3, 255, 'gone')"))
        .containsExactly("INSERT orders [id=3, n=255]");
  }

  @Test
  void partsOfRowsLeadToACopy() throws Exception {
    assertThat(
            source.summaryOf(
                "SET binlog_row_image = MINIMAL", "UPDATE orders SET n = 1 WHERE id = 1"))
        .containsExactly("copy orders");
  }

  @Test
  void changesOfColumnsThatTheLogLacksLeadToACopy() throws Exception {
    assertThat(
            source.summaryOf(
                "SET sql_log_bin = 0",
                "ALTER TABLE orders ADD a INT",
                "ALTER TABLE visits MODIFY page VARCHAR(9)",
                "SET sql_log_bin = 1",
                "INSERT INTO orders (id) VALUES (3)",
                "INSERT INTO visits VALUES ('a', 'b')"))
        .containsExactly("copy orders", "copy visits");
  }

  @Test
  void aPreparedTransactionCountsOnlyOnceItCommits() throws Exception {
    assertThat(
            source.summaryOf(
                "XA START 'a'",
                "INSERT INTO visits VALUES (1, 'a')",
                "XA END 'a'",
                "XA PREPARE 'a'"))
        .isEmpty();
    assertThat(source.summaryOf("XA COMMIT 'a'")).containsExactly("INSERT visits [page=1, note=a]");
    assertThat(
            source.summaryOf(
                "XA START 'b'",
                "INSERT INTO visits VALUES (2, 'b')",
                "XA END 'b'",
                "XA PREPARE 'b'",
                "XA ROLLBACK 'b'"))
        .isEmpty();
  }
}
