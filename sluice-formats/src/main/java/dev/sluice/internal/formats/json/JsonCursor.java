package dev.sluice.internal.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Utf8;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.RowCursor;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.row.Row;
import org.jspecify.annotations.Nullable;

/** Goes through the rows of a block, and finds each one's members. For one thread. */
final class JsonCursor implements RowCursor {
  /** Has the members of the row that was read. */
  final JsonObject object;

  private final Origin input;
  private JsonBlock block = new JsonBlock(new Buffer(0), 0, 0, new int[0], 0);
  private boolean isUtf8;
  private int row;

  /** As {@link JsonInput} has them. */
  record Origin(String name, boolean hasRowsOnLines) {}

  JsonCursor(Origin input, JsonLimits limits) {
    this.input = input;
    this.object = new JsonObject(limits);
  }

  @Override
  public void reset(Split split) {
    block = (JsonBlock) split;
    isUtf8 = Utf8.isValid(bytes(), 0, block.text().size());
    row = -1;
  }

  String place() {
    return input.name() + (input.hasRowsOnLines() ? ", line " : ", row ") + line();
  }

  private byte[] bytes() {
    return block.text().array();
  }

  /** Passes over blank lines. */
  @Override
  public boolean next() {
    do {
      row++;
    } while (row < block.rows() && length() == 0);
    return row < block.rows();
  }

  @Override
  public long line() {
    return block.firstLine() + row;
  }

  int length() {
    return block.end(row) - block.start(row);
  }

  @Override
  public String text(int mostBytes) {
    return new String(bytes(), block.start(row), Math.min(length(), mostBytes), UTF_8);
  }

  /** Returns false if the row must be {@link #read}. */
  boolean tryRead(OnePassReader reader, Row cells) {
    return isUtf8 && reader.tryRead(bytes(), block.start(row), block.end(row), cells);
  }

  /** Reads the row into the object, or says why it is a bad row. */
  @Nullable Fault read() {
    int start = block.start(row);
    int end = block.end(row);
    if (!isUtf8 && !Utf8.isValid(bytes(), start, end)) {
      return Fault.ofRow("the text is not valid UTF-8. " + DecodedText.ENCODING_CURE);
    } else if (object.tryRead(bytes(), start, end)) {
      return null;
    }
    Buffer alone = new Buffer(0);
    JsonText.load(alone, bytes(), start, end);
    try {
      object.readAll(alone, 0);
    } catch (SluiceException e) {
      if (input.hasRowsOnLines() || e.code() != ErrorCode.BAD_ROW) {
        return fault(e);
      }
      // A stray quote or brace may have joined many rows into this one.
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s, which starts on line %d: %s."
              .formatted(place(), block.lineAt(start), e.rawMessage()),
          e);
    }
    return null;
  }

  /** Takes the clause that JSON's parsers throw. A row that is past a limit ends the load. */
  Fault fault(SluiceException clause) {
    if (clause.code() != ErrorCode.BAD_ROW) {
      throw new SluiceException(clause.code(), place() + ": " + clause.rawMessage() + ".", clause);
    }
    return Fault.ofRow(clause.rawMessage());
  }
}
