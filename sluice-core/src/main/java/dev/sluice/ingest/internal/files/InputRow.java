package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.ingest.TableWriter;

/** The row of CSV or JSON that is being read. */
interface InputRow {
  /** A row with none is an insert, which replaces any with its key. */
  ChangeTag tag();

  Buffer cells();

  /** The writer that takes the cells. Throws {@link ErrorCode#BAD_ROW} if the row is bad. */
  TableWriter writer();

  String place();

  byte[] bytes();
}
