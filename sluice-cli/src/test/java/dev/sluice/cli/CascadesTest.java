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
}
