package dev.sluice.internal.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Utf8;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.row.Row;
import org.jspecify.annotations.Nullable;

/** Goes through the rows of a block, and finds each one's members. For one thread. */
final class JsonCursor {
  private final Origin input;
  private final JsonBlock block;
  private final JsonObject object;
  private final boolean isUtf8;
  private int row = -1;

  /** As {@link JsonInput} has them. */
  record Origin(String name, boolean hasRowsOnLines) {
    String place(long line) {
      return name + (hasRowsOnLines ? ", line " : ", row ") + line;
    }
  }

  JsonCursor(Origin input, Split block, JsonObject object) {
    this.input = input;
    this.block = (JsonBlock) block;
    this.object = object;
    this.isUtf8 = Utf8.isValid(bytes(), 0, this.block.text().size());
  }

  private byte[] bytes() {
    return block.text().array();
  }

  /** Passes over blank lines. */
  boolean next() {
    do {
      row++;
    } while (row < block.rows() && length() == 0);
    return row < block.rows();
  }

  long line() {
    return block.firstLine() + row;
  }

  int length() {
    return block.end(row) - block.start(row);
  }

  String text(int mostBytes) {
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
              .formatted(input.place(line()), block.lineAt(start), e.rawMessage()),
          e);
    }
    return null;
  }

  /** Takes the clause that JSON's parsers throw. A row that is past a limit ends the load. */
  Fault fault(SluiceException clause) {
    if (clause.code() != ErrorCode.BAD_ROW) {
      throw new SluiceException(
          clause.code(), input.place(line()) + ": " + clause.rawMessage() + ".", clause);
    }
    return Fault.ofRow(clause.rawMessage());
  }
}
