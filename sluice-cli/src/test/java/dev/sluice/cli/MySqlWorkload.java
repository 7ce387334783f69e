package dev.sluice.cli;

import dev.sluice.testkit.process.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;

/** Random writes and DDL. */
final class MySqlWorkload {
  /** The table {@code steady} always has this many. */
  static final int STEADY_ROWS = 3000;

  private static final int KEYS = 2000;

  private final Connection connection;
  private final Random random;
  private final List<String> extras = new ArrayList<>();
  private int serial;

  MySqlWorkload(MySqlFixture db, Connection connection, long seed) throws SQLException {
    this.connection = connection;
    this.random = new Random(seed);
    for (String table : List.of("plain", "shifting", "swapped")) {
      db.sql(
          "CREATE TABLE "
              + table
              + " (id INT PRIMARY KEY, n INT, price DECIMAL(9,2), note VARCHAR(40))");
      db.fill(table, KEYS, "n, n MOD 9, n / 7, CONCAT('row ', n)");
    }
    db.sql(
        "CREATE TABLE journal (n INT, note TEXT)",
        "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES plain"
            + " (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE grandchild (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES"
            + " child (id) ON DELETE SET NULL)");
    db.fill("child", 2 * KEYS, "n, 1 + n MOD " + KEYS);
    db.fill("grandchild", 2 * KEYS, "n, n");
    db.sql("CREATE TABLE steady (id INT PRIMARY KEY, n INT)");
    db.fill("steady", STEADY_ROWS, "n, 0");
  }

  void runUntil(AtomicBoolean stop) {
    try {
      while (!stop.get()) {
        if (random.nextInt(25) == 0) {
          define();
        } else {
          transaction();
        }
        Thread.sleep(15);
      }
    } catch (SQLException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private void sql(String template, Object... values) throws SQLException {
    MySqlServer.execute(connection, template.formatted(values));
  }

  private void transaction() throws SQLException {
    sql("BEGIN");
    for (int left = random.nextInt(6); left >= 0; left--) {
      String table = List.of("plain", "shifting", "swapped").get(random.nextInt(3));
      int id = random.nextInt(KEYS);
      switch (random.nextInt(11)) {
        case 0, 1 ->
            sql(
                "REPLACE INTO %s (id, n, price, note) VALUES (%d, %d, %2$d / 3, 'é %d')",
                table, id, random.nextInt(9), serial++);
        case 2 ->
            sql(
                "UPDATE %s SET n = n + 1, note = '%d' WHERE id BETWEEN %d AND %3$d + 20",
                table, serial++, id);
        case 3 ->
            sql("UPDATE IGNORE %s SET id = %d WHERE id = %d", table, random.nextInt(2 * KEYS), id);
        case 4 -> sql("DELETE FROM %s WHERE id BETWEEN %d AND %2$d + 1", table, id);
        case 5 -> sql("INSERT INTO journal VALUES (%d, 'twice'), (%1$d, 'twice')", id % 5);
        case 6 -> sql("INSERT IGNORE INTO child VALUES (%d, %d)", random.nextInt(3 * KEYS), id);
        case 7 ->
            sql(
                "UPDATE IGNORE %s SET parent = %d WHERE id = %d",
                random.nextBoolean() ? "child" : "grandchild", id, random.nextInt(2 * KEYS));
        case 9 ->
            sql(
                random.nextBoolean()
                    ? "DELETE FROM journal WHERE n = %d LIMIT 1"
                    : "UPDATE journal SET n = n + 1 WHERE n = %d LIMIT 1",
                id % 5);
        case 8 -> sql("UPDATE steady SET n = n + 1 WHERE id = %d", id);
        default ->
            sql(
                "UPDATE shifting SET %s = %d WHERE id BETWEEN %d AND %3$d + 20",
                extras.isEmpty() ? "n" : extras.get(random.nextInt(extras.size())), serial++, id);
      }
    }
    sql(random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
  }

  private void define() throws SQLException {
    String name = "x" + serial++;
    switch (random.nextInt(extras.isEmpty() ? 9 : 13)) {
      case 0, 1, 2 -> {
        sql(
            "ALTER TABLE shifting ADD %s INT %s",
            name, List.of("", "FIRST", "AFTER n", "", "DEFAULT 4").get(random.nextInt(5)));
        extras.add(name);
      }
      case 3 -> sql("TRUNCATE TABLE %s", random.nextBoolean() ? "journal" : "swapped");
      case 4 -> {
        sql("CREATE TABLE fresh LIKE swapped");
        sql("INSERT INTO fresh SELECT * FROM plain WHERE id MOD 9 = %d", random.nextInt(9));
        sql("RENAME TABLE swapped TO stale, fresh TO swapped");
        sql("DROP TABLE stale");
      }
      case 5 ->
          sql(
              "CREATE TABLE IF NOT EXISTS late%d (PRIMARY KEY (id)) SELECT * FROM plain WHERE id <"
                  + " 50",
              random.nextInt(2));
      case 6 -> sql("FLUSH BINARY LOGS");
      case 7 -> sql("ALTER TABLE swapped MODIFY price DECIMAL(9,%d)", random.nextInt(3));
      case 8 -> sql("ALTER TABLE steady ADD %s INT DEFAULT 1", name);
      case 9, 10 ->
          sql("ALTER TABLE shifting DROP %s", extras.remove(random.nextInt(extras.size())));
      case 11 ->
          sql("ALTER TABLE shifting MODIFY %s BIGINT", extras.get(random.nextInt(extras.size())));
      default -> sql("ALTER TABLE shifting RENAME COLUMN %s TO %s", extras.set(0, name), name);
    }
  }
}
