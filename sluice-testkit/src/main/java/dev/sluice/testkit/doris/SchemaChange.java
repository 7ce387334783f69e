package dev.sluice.testkit.doris;

import java.time.LocalDateTime;

/** A row of SHOW ALTER TABLE COLUMN. */
final class SchemaChange {
  final long id;
  final String table;
  final LocalDateTime created;
  String state = "RUNNING";
  String message = "";

  SchemaChange(long id, String table, LocalDateTime created) {
    this.id = id;
    this.table = table;
    this.created = created;
  }
}
