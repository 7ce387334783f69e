package dev.sluice.simulation;

import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** A row of either table. No two rows that are made have the same note. */
record Row(long id, String region, String note) {
  static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "region", Types.StringType.get()),
          Types.NestedField.optional(3, "note", Types.StringType.get()));

  static Row of(Record record) {
    return new Row(
        (Long) record.getField("id"),
        (String) record.getField("region"),
        (String) record.getField("note"));
  }

  Record toRecord(Schema schema) {
    return GenericRecord.create(schema).copy("id", id, "region", region, "note", note);
  }

  @Override
  public String toString() {
    return id + "," + region + "," + note;
  }
}
