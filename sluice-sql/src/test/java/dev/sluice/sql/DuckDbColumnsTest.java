package dev.sluice.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.sql.SQLException;
import java.util.List;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns follow their field ids. */
class DuckDbColumnsTest extends DuckDbFixture {
  private UpdateSchema alter() {
    return lake.table(name).updateSchema();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void addsRenamesAndWidens(boolean keyed) throws SQLException {
    load(
        "id,n,f,d\n1,2147483647,0.1,99.99\n",
        request ->
            (keyed ? request.key(List.of("id")) : request)
                .schema("id int, n int, f float, d decimal(4,2)"));
    deliver();
    alter()
        .updateColumn("id", Types.LongType.get())
        .updateColumn("n", Types.LongType.get())
        .updateColumn("f", Types.DoubleType.get())
        .updateColumn("d", Types.DecimalType.of(20, 2))
        .renameColumn("n", "count")
        .addColumn("note", Types.StringType.get())
        .moveFirst("note")
        .commit();
    load("id,count,f,d,note\n2,2147483648,0.1,123456789012345678.90,a\n");
    assertThat(deliver()).isEqualTo(1);
    assertThat(columns())
        .containsExactly(
            "id BIGINT", "count BIGINT", "f DOUBLE", "d DECIMAL(20,2)", "note VARCHAR");
    assertThat(rows())
        .containsExactly(
            "1|2147483647|" + (double) 0.1f + "|99.99|null",
            "2|2147483648|0.1|123456789012345678.90|a");
  }

  @Test
  void altersAndReplacesRowsInOneWindow() throws SQLException {
    load("id,n\n1,1\n2,2\n", request -> request.schema("n int").key(List.of("id")));
    deliver();
    alter().updateColumn("n", Types.LongType.get()).addColumn("m", Types.LongType.get()).commit();
    alter().renameColumn("id", "ID2").commit();
    load("ID2,n,m\n1,3,4\n");
    deliver();
    assertThat(sql("FROM shop.orders ORDER BY id2")).containsExactly("1|3|4", "2|2|null");
  }

  @Test
  void followsASwapOfNamesWithoutASnapshot() throws SQLException {
    loadById("id,a,b\n1,x,2\n");
    deliver();
    alter().renameColumn("a", "c").commit();
    alter().renameColumn("b", "a").commit();
    alter().renameColumn("c", "b").commit();
    assertThat(deliver()).isZero();
    assertThat(sql("SELECT a, b FROM shop.orders")).containsExactly("2|x");
    assertThat(columns()).hasSize(3);
  }

  @Test
  void keepsADroppedColumnAndMovesItAsideWhenItsNameReturns() throws SQLException {
    loadById("id,note\n1,old\n");
    deliver();
    alter().deleteColumn("note").commit();
    load("id\n2\n");
    deliver();
    assertThat(rows()).containsExactly("1|old", "2|null");
    alter().addColumn("note", Types.LongType.get()).commit();
    load("id,note\n3,7\n");
    deliver();
    assertThat(columns()).containsExactly("id BIGINT", "note_old_2 VARCHAR", "note BIGINT");
    assertThat(rows()).containsExactly("1|old|null", "2|null|null", "3|null|7");
  }

  @Test
  void aColumnDroppedAndAddedInOneWindowStartsEmpty() throws SQLException {
    loadById("id,note\n1,old\n");
    deliver();
    alter().deleteColumn("note").commit();
    alter().addColumn("note", Types.StringType.get()).commit();
    deliver();
    assertThat(sql("SELECT note, note_old_2 FROM shop.orders")).containsExactly("null|old");
  }

  @Test
  void aNewColumnDoesNotInheritTheValuesOfAUsersColumn() throws SQLException {
    loadById("id\n1\n");
    deliver();
    sql("ALTER TABLE shop.orders ADD COLUMN note TEXT DEFAULT 'mine'");
    alter().addColumn("note", Types.StringType.get()).commit();
    deliver();
    assertThat(sql("SELECT note, note_old_2 FROM shop.orders")).containsExactly("null|mine");
  }

  @Test
  void aDefaultNeedsAReload() throws SQLException {
    load("id\n1\n", request -> request.formatVersion(3));
    deliver();
    alter().addColumn("n", Types.LongType.get(), Literal.of(5L)).commit();
    assertStops(this::deliver, ErrorCode.FULL_RELOAD_NEEDED, "\"n\" has a default");
    reload();
    assertThat(rows()).containsExactly("1|5");
  }

  @Test
  void refusesATypeThatSomeoneElseHasNarrowed() throws SQLException {
    load("id,d\n1,1.25\n", request -> request.schema("d decimal(9,2)"));
    deliver();
    sql("ALTER TABLE shop.orders ALTER COLUMN d TYPE DECIMAL(9,1)");
    assertStops(this::deliver, ErrorCode.TARGET_MISMATCH, "DECIMAL(9,1)", "DECIMAL(9,2)");
  }

  @Test
  void refusesColumnsThatDifferOnlyInCase() {
    load("id\n1\n");
    alter().addColumn("ID", Types.LongType.get()).commit();
    assertStops(this::deliver, ErrorCode.UNSUPPORTED, "differ only in case", "\"ID\"");
  }
}
