package dev.sluice.ingest.internal.debezium;

import dev.sluice.internal.mysql.Tokens;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a record of DDL does to a table's rows, with no event for them.
 *
 * @param qualifier the database or schema before the table's name, if the statement has one
 * @param table null for all of a database's
 */
record Truncation(Kind kind, @Nullable String qualifier, @Nullable String table) {
  enum Kind {
    ALL_ROWS,
    PARTITIONS,
    DROP
  }

  static List<Truncation> in(String statement) {
    Tokens sql = Tokens.of(statement);
    if (sql.take("TRUNCATE TABLE", "TRUNCATE")) {
      return sql.parts().stream().map(name -> of(Kind.ALL_ROWS, name)).toList();
    } else if (sql.take("DROP TABLE", "DROP TABLES")) {
      return sql.parts().stream().map(name -> of(Kind.DROP, name)).toList();
    } else if (sql.take("CREATE OR REPLACE TABLE")) {
      return List.of(of(Kind.DROP, sql));
    } else if (sql.take("DROP DATABASE", "DROP SCHEMA", "CREATE OR REPLACE DATABASE")) {
      sql.take("IF EXISTS");
      return List.of(new Truncation(Kind.DROP, sql.next(), null));
    } else if (sql.take("ALTER TABLE")
        && sql.has(
            "TRUNCATE PARTITION",
            "DROP PARTITION",
            "EXCHANGE PARTITION",
            "TRUNCATE SUBPARTITION",
            "DROP SUBPARTITION",
            "EXCHANGE SUBPARTITION")) {
      return List.of(of(Kind.PARTITIONS, sql));
    }
    return List.of();
  }

  private static Truncation of(Kind kind, Tokens name) {
    name.take("IF EXISTS");
    String first = name.next();
    return name.take(".")
        ? new Truncation(kind, first, name.next())
        : new Truncation(kind, null, first);
  }
}
