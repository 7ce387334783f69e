package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What foreign keys do in MySQL, whose log leaves that out. */
@Tag("slow")
class CascadesTest {
  private static final String COPIED = "will be read again";

  @TempDir Path folder;
  private MySqlFixture db;

  @BeforeEach
  void open() throws Exception {
    db = new MySqlFixture(folder);
  }

  @AfterEach
  void close() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  /** Applies the statements with no copy, and returns how many events that took. */
  private int follow(String... statements) throws Exception {
    db.sql(statements);
    Run run = db.ingest("--json").succeeded();
    assertThat(run.err()).doesNotContain(COPIED);
    db.assertSame(db.texts("SHOW TABLES").toArray(String[]::new));
    return run.json().get("events").asInt();
  }

  private void createShop() throws Exception {
    db.sql(
        "CREATE TABLE customers (id INT PRIMARY KEY)",
        "CREATE TABLE orders (id INT PRIMARY KEY, customer INT, FOREIGN KEY (customer) REFERENCES"
            + " customers (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE items (ord INT, line INT, PRIMARY KEY (ord, line), FOREIGN KEY (ord)"
            + " REFERENCES orders (id) ON DELETE CASCADE)",
        "CREATE TABLE notes (id INT PRIMARY KEY, ord INT, FOREIGN KEY (ord) REFERENCES orders (id)"
            + " ON DELETE SET NULL)");
    db.fill("customers", 100, "n");
    db.fill("orders", 1000, "n, 1 + n MOD 100");
    db.fill("items", 3000, "1 + n MOD 1000, n");
    db.fill("notes", 1000, "n, n");
    db.ingest().succeeded();
  }

  @Test
  void deletesReachEveryLevelAndOnlyTheRowsBelowThem() throws Exception {
    createShop();
    assertThat(follow("DELETE FROM customers WHERE id <= 3")).isEqualTo(3 + 30 + 90 + 30);
    assertThat(follow("UPDATE customers SET id = 500 WHERE id = 50"))
        .isBetween(1 + 10, 1 + 10 + 30 + 10);
  }

  @Test
  void rowsOfTheSameBatchAndParentsThatComeBackEndAsTheServerHasThem() throws Exception {
    createShop();
    follow(
        "INSERT INTO orders VALUES (2000, 7)",
        "INSERT INTO items VALUES (2000, 1)",
        "UPDATE orders SET customer = 8 WHERE id = 6",
        "UPDATE orders SET customer = 7 WHERE id = 10",
        "DELETE FROM customers WHERE id = 7",
        "INSERT INTO customers VALUES (7)",
        "INSERT INTO orders VALUES (106, 7), (2001, 7)",
        "INSERT INTO items VALUES (106, 1)",
        "SET foreign_key_checks = 0",
        "DELETE FROM customers WHERE id = 20",
        "SET foreign_key_checks = 1");
  }

  @Test
  void aTreeInOneTableLosesWholeBranches() throws Exception {
    db.sql(
        "CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON"
            + " DELETE CASCADE)",
        "SET foreign_key_checks = 0");
    db.fill("tree", 255, "n, NULLIF(n DIV 2, 0)");
    db.sql("SET foreign_key_checks = 1");
    db.ingest().succeeded();
    assertThat(follow("DELETE FROM tree WHERE id = 5")).isEqualTo(63);
  }

  @Test
  void keysMatchAsTheirCollationSays() throws Exception {
    db.sql(
        "CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY)",
        "CREATE TABLE uses (id INT PRIMARY KEY, tag VARCHAR(9), FOREIGN KEY (tag) REFERENCES tags"
            + " (name) ON DELETE CASCADE)",
        "INSERT INTO tags VALUES ('cafe'), ('tea')",
        "INSERT INTO uses VALUES (1, 'cafe'), (2, 'CAFÉ'), (3, 'tea')");
    db.ingest().succeeded();
    db.sql("DELETE FROM tags WHERE name = 'cafe'");
    db.ingest().succeeded();
    assertThat(db.rows("uses")).hasSize(1);
    db.assertSame("tags", "uses");
  }

  @Test
  void anUpdateThatMovesTheChildsOwnKeyLeavesNoOldRow() throws Exception {
    db.sql(
        "CREATE TABLE a (id INT PRIMARY KEY)",
        "CREATE TABLE b (a INT, n INT, PRIMARY KEY (a, n), FOREIGN KEY (a) REFERENCES a (id) ON"
            + " UPDATE CASCADE)",
        "INSERT INTO a VALUES (1), (2)",
        "INSERT INTO b VALUES (1, 1), (1, 2), (2, 1)");
    db.ingest().succeeded();
    db.sql("UPDATE a SET id = 3 WHERE id = 1");
    db.ingest().succeeded();
    db.assertSame("a", "b");
  }

  /** Its middle table is referred to by columns other than its key. */
  private void createChain() throws Exception {
    db.sql(
        "CREATE TABLE a (id INT PRIMARY KEY)",
        "CREATE TABLE b (id INT PRIMARY KEY, a INT UNIQUE, code INT UNIQUE, n INT, FOREIGN KEY (a)"
            + " REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE by_code (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES b (code)"
            + " ON DELETE CASCADE)",
        "CREATE TABLE by_a (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES b (a) ON DELETE"
            + " CASCADE ON UPDATE CASCADE)");
    db.fill("a", 9, "n");
    db.fill("b", 9, "n, n, 10 * n, 0");
    db.fill("by_code", 9, "n, 10 * n");
    db.fill("by_a", 9, "n, n");
    db.ingest().succeeded();
  }

  @Test
  void aRowThatTakesTheKeyOfARemovedOneHidesNoneOfItsChildren() throws Exception {
    createChain();
    follow("DELETE FROM a WHERE id = 1");
    db.sql("DELETE FROM a WHERE id = 2", "INSERT INTO b VALUES (2, NULL, 999, 0)");
    db.ingest().succeeded();
    db.assertSame("b", "by_code", "by_a");
  }

  @Test
  void aValueThatIsPassedOnTwiceArrivesThoughTheRowBetweenIsWritten() throws Exception {
    createChain();
    db.sql(
        "UPDATE a SET id = id + 100 WHERE id <= 2",
        "UPDATE b SET n = 1 WHERE id = 1",
        "DELETE FROM b WHERE id = 2");
    db.ingest().succeeded();
    db.assertSame("b", "by_code", "by_a");
  }

  @Test
  void aRowThatWasReadAheadOfTheLogHidesNoneOfItsChildren() throws Exception {
    createShop();
    db.sql(
        "UPDATE customers SET id = 500 WHERE id = 7",
        "INSERT INTO items VALUES (6, 9000)",
        "INSERT INTO items VALUES (6, 9001)",
        "DELETE FROM customers WHERE id = 500",
        "INSERT INTO customers VALUES (600)",
        "INSERT INTO orders VALUES (6, 8)");
    db.ingest("--commit-rows", "1").succeeded();
    db.assertSame("orders", "items", "notes");
  }

  @Test
  void rowsThatStayAreFoundAgainByKeysOfEveryType() throws Exception {
    db.sql(
        "SET time_zone = '+00:00'",
        "CREATE TABLE a (id BIGINT UNSIGNED PRIMARY KEY)",
        "CREATE TABLE b (a BIGINT UNSIGNED, d DATE, t DATETIME(6), s TIMESTAMP(3), w DECIMAL(65,"
            + " 30), n DECIMAL(30, 10), f BINARY(4), l CHAR(4) CHARACTER SET latin1, y TINYINT(1),"
            + " PRIMARY KEY (d, t, s, w, n, f, l, y), FOREIGN KEY (a) REFERENCES a (id) ON DELETE"
            + " SET NULL)",
        "INSERT INTO a VALUES (18446744073709551615)",
        "INSERT INTO b VALUES (18446744073709551615, '0001-01-01', '9999-12-31 23:59:59.999999',"
            + " '1970-01-01 00:00:01', 1e-30, -1e-10, x'00', x'8081', -128), (18446744073709551615,"
            + " '0000-01-01', '2020-01-01', '2030-01-01 00:00:00.5', 0, 0, 'TZ', '', 1)");
    db.ingest().succeeded();
    db.sql("DELETE FROM a");
    assertThat(db.ingest().succeeded().err()).doesNotContain(COPIED);
    assertThat(db.rows("b")).extracting(row -> row.getField("a")).containsExactly(null, null);
    db.verify("b").succeeded();
  }
}
