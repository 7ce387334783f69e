package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.internal.io.Buffer;

/** The row of CSV or JSON that is being read. */
interface InputRow {
  /** A row with none is an insert, which replaces any with its key. */
  ChangeTag tag();

  Buffer cells();

  /** The writer that takes the cells. Throws {@link ErrorCode#BAD_ROW} if the row is bad. */
  CellWriter writer();

  String place();

  byte[] bytes();
}
