package dev.sluice.cli;

import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

class UpgradePostgresTest extends DatabaseUpgrade {
  private PostgresFixture db;

  @BeforeEach
  void createDatabase() throws Exception {
    db = new PostgresFixture(folder);
    connect(db.uri(), db.database, db.environment);
  }

  @AfterEach
  void close() throws SQLException {
    if (db != null) {
      db.close();
    }
  }

  @Override
  void sql(String... statements) throws SQLException {
    db.sql(statements);
  }

  @Override
  void assertSame(String... tables) throws SQLException {
    db.assertSame(tables);
  }

  @Override
  void createLog(String column) throws SQLException {
    sql("CREATE TABLE log (id INT, " + column + ")", "ALTER TABLE log REPLICA IDENTITY FULL");
  }

  @Override
  void createSpecial() throws SQLException {
    sql(
        "CREATE TYPE mood AS ENUM ('calm', 'busy')",
        "CREATE TABLE special (id int PRIMARY KEY, mood mood DEFAULT 'busy', sizes int[] DEFAULT"
            + " '{1,2}', at timestamptz DEFAULT now()) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF special FOR VALUES FROM (0) TO (50)",
        "CREATE TABLE high PARTITION OF special DEFAULT");
  }
}
