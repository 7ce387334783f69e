package dev.sluice.cli;

import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

class UpgradeMySqlTest extends DatabaseUpgrade {
  private MySqlFixture db;

  @BeforeEach
  void createDatabase() throws Exception {
    db = new MySqlFixture(folder);
    connect(db.server.address() + "/" + db.database, db.database, db.environment);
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
    sql("CREATE TABLE log (id INT, " + column + ")");
  }

  @Override
  void createSpecial() throws SQLException {
    sql(
        "CREATE TABLE special (id INT UNSIGNED PRIMARY KEY, mood ENUM('calm', 'busy') DEFAULT"
            + " 'busy', word VARCHAR(9) CHARACTER SET latin1 DEFAULT 'é', at TIMESTAMP(3) DEFAULT"
            + " NOW(3), parent INT DEFAULT 99, FOREIGN KEY (parent) REFERENCES orders (id))");
  }
}
