package dev.sluice.testkit.lake;

import org.apache.iceberg.DataFile;
import org.apache.iceberg.data.Record;

/** A row and where it is stored. */
public record PlacedRow(DataFile file, long position, Record row) {}
