package dev.sluice.load;

/** A kind of file that a load reads. Later releases may add more. */
public enum InputFormat {
  /** CSV and TSV. */
  CSV,
  /** JSON Lines, or an array of objects. */
  JSON,
  PARQUET,
  /** INSERT statements, as a dump of MySQL or TiDB holds them. */
  SQL,
  /** Avro's container files. */
  AVRO,
  ORC,
  /** Excel workbooks. */
  XLSX
}
