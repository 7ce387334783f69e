package dev.sluice.ingest.internal.files;

import dev.sluice.SluiceException;
import dev.sluice.ingest.Position;
import dev.sluice.internal.json.JsonLines;
import java.io.IOException;
import java.util.zip.Checksum;

/** The records of one input, one after another: its lines, or its rows of CSV with the header. */
interface InputRecords {
  /** Moves to the next that is not blank. */
  boolean next() throws IOException;

  /** The line on which it starts. */
  long line();

  /** The bytes of text before it, from where the reading began. */
  long offset();

  /** The CRC-32C of its text without the line break, for which it may use this empty one. */
  long checksum(Checksum crc);

  Ending ending();

  /** Whether it names the columns, and is no row. */
  default boolean isHeader() {
    return false;
  }

  /** Passes its event on. */
  void send(Position position);

  /** What shows that the writer has finished a record. */
  enum Ending {
    /** It has its line break, or nothing could be added to it. */
    WHOLE,
    /** It may be whole, or lack the end of its last field. */
    DOUBTFUL,
    CUT_SHORT;

    /** Of the current line of JSON. */
    static Ending of(JsonLines lines) {
      if (lines.isTerminated()) {
        return WHOLE;
      } else if (lines.longLine() != null) {
        return DOUBTFUL;
      }
      return lines.isCutShort() ? CUT_SHORT : WHOLE;
    }
  }

  /** The input ends inside quotes, which a file may do while it is being written. */
  final class OpenQuote extends IOException {
    private static final long serialVersionUID = 1L;

    OpenQuote(SluiceException refusal) {
      super(refusal);
    }
  }
}
