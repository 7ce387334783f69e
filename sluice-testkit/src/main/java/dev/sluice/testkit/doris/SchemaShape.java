package dev.sluice.testkit.doris;

/** Which generation of Doris describes tables. */
public enum SchemaShape {
  /** No nullability or key flags in {@code _schema}; DESC prints {@code DECIMALV3(12, 2)}. */
  OLD,
  /** Both flags in {@code _schema}; DESC prints {@code decimal(12,2)}. */
  NEW
}
