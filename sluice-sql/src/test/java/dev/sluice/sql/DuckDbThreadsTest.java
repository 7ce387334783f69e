package dev.sluice.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.verify.Verification;
import java.sql.SQLException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tables that are large enough for several threads to write them, and to read them back. */
@Tag("slow")
class DuckDbThreadsTest extends DuckDbFixture {
  private static final int ROWS = 400_000;

  private void loadRows() {
    threads = 3;
    loadById(
        IntStream.range(0, ROWS)
            .mapToObj(i -> i + "," + (i % 5 == 0 ? "" : "row " + i))
            .collect(Collectors.joining("\n", "id,name\n", "\n")));
  }

  @Test
  void everyRowArrivesOnceAndEveryPartIsCompared() throws SQLException {
    loadRows();
    assertThat(deliver(DeliveryOptions.builder().chunkSize(ByteSize.mebibytes(1)))).isEqualTo(ROWS);
    assertThat(
            sql(
                "SELECT count(*), count(DISTINCT id) FROM shop.orders WHERE name IS NOT DISTINCT"
                    + " FROM CASE WHEN id % 5 > 0 THEN 'row ' || id END"))
        .containsExactly(ROWS + "|" + ROWS);
    assertThat(deliverer().verify(name, sink(), Progress.NONE).isClean()).isTrue();

    sql("DELETE FROM shop.orders WHERE id % 100000 = 1");
    sql("UPDATE shop.orders SET name = 'other' WHERE id % 50000 = 2");
    sql("INSERT INTO shop.orders VALUES (-1, 'last')");
    Verification found = deliverer().verify(name, sink(), Progress.NONE);

    assertThat(found.count(Verification.Kind.MISSING)).isEqualTo(4);
    assertThat(found.count(Verification.Kind.CHANGED)).isEqualTo(8);
    assertThat(found.count(Verification.Kind.EXTRA)).isEqualTo(1);
  }

  @Test
  void textThatHasMovedToTheNextColumnDiffers() throws SQLException {
    name = TableIdentifier.of("shop", "texts");
    loadById("id,a,b\n1,é😀,x\n2,ab,c\n3,,d\n4,,\n");
    deliver();
    sql("ALTER TABLE shop.texts ALTER a TYPE VARCHAR COLLATE NOCASE");
    sql("ALTER TABLE shop.texts ALTER b TYPE VARCHAR COLLATE NOACCENT");
    assertThat(deliverer().verify(name, sink(), Progress.NONE).isClean()).isTrue();

    sql("UPDATE shop.texts SET a = 'a', b = 'bc' WHERE id = 2");
    sql("UPDATE shop.texts SET a = '' WHERE id = 3");

    assertThat(deliverer().verify(name, sink(), Progress.NONE).findings())
        .map(Verification.Finding::where)
        .containsExactly("id=\"2\"", "id=\"3\"");
  }

  @Test
  void aRefusalPartWayStopsTheSendersAndLeavesNoRow() throws SQLException {
    loadRows();
    sql("CREATE SCHEMA shop; CREATE TABLE shop.orders (id BIGINT CHECK (id <> 150000), name TEXT)");

    assertStops(this::deliver, ErrorCode.TARGET_REFUSED, "CHECK");

    assertThat(rows()).isEmpty();
  }
}
