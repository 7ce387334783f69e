package dev.sluice.testkit.doris;

/** What a table does with rows that share a key. */
enum KeyModel {
  DUPLICATE("DUP_KEYS"),
  UNIQUE("UNIQUE_KEYS"),
  AGGREGATE("AGG_KEYS");

  final String keysType;

  KeyModel(String keysType) {
    this.keysType = keysType;
  }
}
