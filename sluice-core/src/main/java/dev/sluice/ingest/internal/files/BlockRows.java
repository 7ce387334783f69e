package dev.sluice.ingest.internal.files;

import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.Utf8;

/**
 * The records in one block of CSV. Until their reader {@link #begin}s, another thread may parse
 * them ahead. That stops at the first with a fault, so only the reader ever reports one.
 */
final class BlockRows {
  private static final ChangeTag[] TAGS = ChangeTag.values();
  private static final int MOST_PARSED = 2 * BlockQueue.BLOCK;

  // A parsed record is these integers, and then its cells.
  private static final int LINE = 0;
  private static final int START = 4;
  private static final int END = 8;
  private static final int TAG = 12;
  private static final int NEXT = 16;
  private static final int CELLS = 20;

  /** For the block's text, unless it has a long record. */
  final Buffer room = new Buffer(0);

  private final String file;
  private final CsvHeader header;
  private final int fieldCount;
  private final int tagField;
  private final CsvRecords records;
  private final Buffer parsed = new Buffer(0);
  private CsvBlock block = new CsvBlock(room, 0);
  private long blockOffset;
  private boolean isUtf8;
  private boolean untouched;
  private int parsedEnd;

  /** Whether {@code records} is at one that was not parsed, and that the reader has not had. */
  private boolean stoppedAtRecord;

  /** Where the current record is in {@code parsed}, or -1 if {@code records} has it. */
  private int current;

  private int following;

  BlockRows(String file, CsvHeader header) {
    this.file = file;
    this.header = header;
    this.fieldCount = header.names().size();
    this.tagField = CsvColumns.tagField(header);
    this.records = new CsvRecords(CsvSyntax.standard(header.delimiter()), fieldCount);
  }

  /** The offset is that of the block in the text. */
  synchronized void reset(CsvBlock next, long offset) {
    block = next;
    blockOffset = offset;
    records.reset(next);
    parsed.clear();
    parsedEnd = 0;
    following = 0;
    stoppedAtRecord = false;
    untouched = true;
  }

  /** Does nothing if the reader has come first, or the block has a long record. */
  @SuppressWarnings("EnumOrdinal") // The number lasts only as long as the block.
  synchronized void parseAhead(CsvColumns columns) {
    if (!untouched || block.text() != room) {
      return;
    }
    begin();
    while (parsedEnd < MOST_PARSED && nextRecord()) {
      stoppedAtRecord = true;
      try {
        parsed.addInt((int) (records.line() - block.firstLine()));
        parsed.addInt(records.recordStart());
        parsed.addInt(records.recordEnd());
        parsed.addInt(scanRecord().ordinal());
        parsed.addInt(0);
        columns.encode(records, parsed);
      } catch (SluiceException e) {
        return;
      }
      Bytes.writeInt(parsed.array(), parsedEnd + NEXT, parsed.size());
      parsedEnd = parsed.size();
      stoppedAtRecord = false;
    }
  }

  /** Waits for parsing that has started, and rules out any that has not. */
  synchronized void begin() {
    if (untouched) {
      untouched = false;
      isUtf8 = Utf8.isValid(text(), 0, block.text().size());
    }
  }

  boolean next() {
    if (following < parsedEnd) {
      current = following;
      following = field(NEXT);
      return true;
    }
    current = -1;
    boolean found = stoppedAtRecord || nextRecord();
    stoppedAtRecord = false;
    return found;
  }

  /** With one column, a blank line is a row that is NULL. */
  private boolean nextRecord() {
    do {
      if (!records.next()) {
        return false;
      }
    } while (records.line() < header.line() || (records.isBlank() && fieldCount > 1));
    if (header.endsWithDelimiter() && records.fieldCount() > 1) {
      records.dropTrailingDelimiters(fieldCount, 1);
    }
    return true;
  }

  private int field(int place) {
    return Bytes.readInt(parsed.array(), current + place);
  }

  CsvBlock block() {
    return block;
  }

  byte[] text() {
    return block.text().array();
  }

  long line() {
    return current < 0 ? records.line() : block.firstLine() + field(LINE);
  }

  int start() {
    return current < 0 ? records.recordStart() : field(START);
  }

  int end() {
    return current < 0 ? records.recordEnd() : field(END);
  }

  long offset() {
    return blockOffset + start();
  }

  InputRecords.Ending ending() {
    if (end() < block.text().size()) {
      return InputRecords.Ending.WHOLE;
    }
    return current < 0 && records.fieldCount() < fieldCount
        ? InputRecords.Ending.CUT_SHORT
        : InputRecords.Ending.DOUBTFUL;
  }

  /** As {@link InputRow#scan}. */
  ChangeTag scan() {
    return current < 0 ? scanRecord() : TAGS[field(TAG)];
  }

  private ChangeTag scanRecord() {
    if (records.fieldCount() != fieldCount || records.malformedField() >= 0) {
      records.checkNotJoined(file, fieldCount, "");
      throw JsonText.bad(
          records.malformedField() >= 0
              ? "a field has text after its closing quote. A quote inside a quoted field must be"
                  + " doubled"
              : records.wrongFieldCount(fieldCount));
    } else if (!isUtf8 && !Utf8.isValid(text(), records.recordStart(), records.recordEnd())) {
      throw JsonText.bad("the row is not valid UTF-8. " + DecodedText.ENCODING_CURE);
    }
    return tagField < 0
        ? ChangeTag.INSERT
        : RowChanges.tag(text(), records.start(tagField), records.end(tagField));
  }

  /** The columns are those that {@link #parseAhead} was given, if it was. */
  void encode(CsvColumns columns, Buffer cells) {
    if (current < 0) {
      cells.clear();
      columns.encode(records, cells);
    } else {
      cells.set(parsed.array(), current + CELLS, following - current - CELLS);
    }
  }
}
