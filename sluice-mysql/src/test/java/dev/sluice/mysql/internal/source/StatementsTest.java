package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MariaDB has run each statement, and the source sees it as that server logged it. */
class StatementsTest {
  private static Recording recording;

  @BeforeAll
  static void open() throws Exception {
    recording =
        new Recording(
            Recording.Flavor.MARIADB,
            "statements",
            "CREATE TABLE orders (id INT PRIMARY KEY, n INT, note VARCHAR(9), KEY by_n (n))",
            "CREATE TABLE items (id INT NOT NULL, UNIQUE KEY one (id)) PARTITION BY RANGE (id)"
                + " (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN (10))",
            "CREATE TABLE notes (id INT PRIMARY KEY, about INT, FOREIGN KEY (about) REFERENCES"
                + " orders (id) ON DELETE CASCADE)",
            "INSERT INTO orders VALUES (1, 1, 'one')",
            "CREATE DATABASE other",
            "CREATE TABLE other.items (id INT NOT NULL, UNIQUE KEY one (id))");
  }

  @AfterAll
  static void close() throws Exception {
    recording.close();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          TRUNCATE items                                                 | TRUNCATE items
          /* why */ truncate table `shop` . `items`                      | TRUNCATE items
          SET sql_mode = ANSI_QUOTES; TRUNCATE "items"                   | TRUNCATE items
          SET STATEMENT lock_wait_timeout = 5 FOR TRUNCATE items         | TRUNCATE items
          USE other; TRUNCATE shop.items                                 | TRUNCATE items
          USE other; TRUNCATE items                                      |
          DROP TABLE IF EXISTS missing, items                            | copy items
          RENAME TABLE items TO old, other.items TO items                | copy items; copy items
          CREATE OR REPLACE TABLE items (id INT, notes INT)              | copy items
          DROP DATABASE shop                                             | copy items; copy notes; copy orders
          DROP DATABASE other                                            |
          CREATE TABLE more LIKE orders; ANALYZE TABLE orders            |
          CREATE INDEX by_note ON orders (note); DROP INDEX by_n ON orders |
          DROP INDEX one ON items                                        | copy items
          ALTER TABLE orders ADD a INT, ADD (b INT, c ENUM('x,y'))       | redefined
          ALTER TABLE orders ADD a INT COMMENT 'NOT NULL DEFAULT 1'      | redefined
          ALTER TABLE orders ADD a INT DEFAULT 1                         | copy orders
          ALTER TABLE orders ADD a INT /*!50000 NOT NULL */              | copy orders
          ALTER TABLE orders ADD a INT AS (n + 1)                        | copy orders
          ALTER TABLE orders NOWAIT DROP note, ALGORITHM = COPY          | redefined
          ALTER TABLE orders DROP note, ADD note VARCHAR(9)              | copy orders
          ALTER TABLE orders MODIFY n BIGINT, MODIFY note VARCHAR(20)    | redefined
          ALTER TABLE orders MODIFY n TINYINT                            | copy orders
          ALTER TABLE orders MODIFY n INT NOT NULL                       | copy orders
          ALTER TABLE orders MODIFY n INT AFTER note                     | copy orders
          ALTER TABLE orders RENAME COLUMN n TO m                        | renamed {n=m}; redefined
          ALTER TABLE orders CHANGE n m INT                              | renamed {n=m}; redefined
          ALTER TABLE orders CONVERT TO CHARACTER SET latin1             | copy orders
          /*!40000 ALTER TABLE orders DISABLE KEYS */                    | redefined
          ALTER TABLE orders ALTER n SET DEFAULT 5, COMMENT 'DROP n'     | redefined
          ALTER IGNORE TABLE orders ADD UNIQUE (n)                       | copy orders
          ALTER TABLE items RENAME TO other.moved                        | copy items
          ALTER TABLE items DROP PARTITION low                           | copy items
          ALTER TABLE items TRUNCATE PARTITION low                       | copy items
          ALTER TABLE items EXCHANGE PARTITION low WITH TABLE other.items | copy items
          ALTER TABLE items ADD PARTITION (PARTITION top VALUES LESS THAN (20)) | redefined
          SET binlog_format = STATEMENT; UPDATE orders SET n = 2         | copy items; copy notes; copy orders
          SET binlog_format = STATEMENT; USE other; DELETE FROM shop.items | copy items; copy notes; copy orders
          SET binlog_format = STATEMENT; USE other; DELETE FROM items    |
          SET binlog_format = STATEMENT; DELETE FROM mysql.func WHERE 0  |
          DELETE FROM orders | DELETE orders [id=1, n=1, note=one]; cascades to [notes]
          UPDATE orders SET n = 2 | UPDATE orders [id=1, n=1, note=one] [id=1, n=2, note=one]
          """)
  void statementsComeTo(String statements, String entries) throws Exception {
    assertThat(new RecordedSource(recording).summaryOf(statements.split("; ")))
        .containsExactly(entries == null ? new String[0] : entries.split("; "));
  }
}
