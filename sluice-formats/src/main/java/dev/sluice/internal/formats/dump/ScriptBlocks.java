package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.formats.bytes.TextFile;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a table's rows in a script into blocks, which hold each row as its length and a {@link
 * Tuple}.
 */
final class ScriptBlocks implements Splits {
  private final Input input;
  private final Script script;
  private final RowLexer lexer;
  private final InputStream text;
  private final ScriptInput.@Nullable Part part;
  private final RowLimit limit;
  private long rows;
  private boolean atRow;

  /** The last INSERT, as the script has it. */
  private @Nullable Insert written;

  /** That INSERT as its rows are to be read. Null if it is of another table. */
  private @Nullable Insert wanted;

  /** Rows of INSERTs that begin alike. */
  record Rows(Insert insert, Buffer tuples, long firstLine) implements Split {}

  /**
   * Takes the text over. Without a part, the script is all of one table, and the text is a {@link
   * TextFile}.
   */
  ScriptBlocks(
      Input input,
      InputStream text,
      Script script,
      ScriptInput.@Nullable Part part,
      RowLimit limit) {
    this.input = input;
    this.text = text;
    this.script = script;
    this.lexer = script.rowLexer();
    this.part = part;
    this.limit = limit;
  }

  @Override
  public long nextLine() {
    return rows + 1;
  }

  /** The INSERT of the next row, or null at the end. */
  @Nullable Insert peek() throws IOException {
    while (!atRow && (part == null || rows < part.rows()) && script.nextRow()) {
      if (!script.insert().equals(written)) {
        wanted = adopt(script.insert());
        written = script.insert();
      }
      atRow = wanted != null;
      if (!atRow) {
        lexer.read(RowLexer.Values.NOWHERE);
      }
    }
    return atRow ? wanted : null;
  }

  private @Nullable Insert adopt(Insert insert) {
    if (part != null) {
      List<String> order = part.names().get(insert.table());
      return order == null
          ? null
          : order.isEmpty() || insert.columns() != null ? insert : insert.naming(order);
    } else if (written != null && !written.table().equals(insert.table())) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s is named as one table's file, but has rows of %s and %s. Load it apart from the folder."
              .formatted(input.name(), written.table(), insert.table()));
    }
    return insert;
  }

  @Override
  public @Nullable Split next(Space space) throws IOException {
    Insert insert = peek();
    if (insert == null) {
      return null;
    }
    long first = nextLine();
    Filler block = new Filler(space);
    do {
      block.addRow();
      rows++;
      atRow = false;
    } while (block.out.size() < space.size() / 2 && insert.equals(peek()));
    return new Rows(insert, block.out, first);
  }

  private final class Filler implements RowLexer.Values {
    private final Space space;
    private Buffer out;
    private boolean large;
    private int rowStart;
    private int head;

    Filler(Space space) {
      this.space = space;
      this.out = space.small();
      out.clear();
    }

    void addRow() throws IOException {
      rowStart = out.size();
      out.addInt(0);
      if (!lexer.readPlain(out, Math.min(space.size(), rowStart + limit.bytes()))) {
        lexer.read(this);
      }
      Bytes.writeInt(out.array(), rowStart, out.size() - rowStart - Integer.BYTES);
    }

    private void makeRoom(int length) throws IOException {
      if (out.size() + length - rowStart > limit.bytes()) {
        throw limit.exceeded(input.name() + ", row " + nextLine());
      } else if (!large && out.size() + length > space.size()) {
        large = true;
        out = space.large().take();
        out.set(space.small().array(), 0, space.small().size());
      }
    }

    @Override
    public void begin() throws IOException {
      makeRoom(Tuple.HEAD);
      head = Tuple.beginValue(out);
    }

    @Override
    public void add(byte[] bytes, int from, int length) throws IOException {
      makeRoom(length);
      out.add(bytes, from, length);
    }

    @Override
    public void replace(byte[] mark, int meaning) {
      byte[] data = out.array();
      int to = head + Tuple.HEAD;
      for (int at = to; at < out.size(); ) {
        int end = Math.min(at + mark.length, out.size());
        boolean found = Arrays.equals(data, at, end, mark, 0, mark.length);
        data[to++] = found ? (byte) meaning : data[at];
        at = found ? end : at + 1;
      }
      out.resize(to);
    }

    @Override
    public void end(Literal kind, int base) {
      byte[] bytes =
          base == 0 ? null : Literal.ofDigits(out.array(), head + Tuple.HEAD, out.size(), base);
      if (bytes != null) {
        out.resize(head + Tuple.HEAD);
        out.add(bytes, 0, bytes.length);
      }
      Tuple.endValue(out, head, base != 0 && bytes == null ? Literal.EXPRESSION : kind);
    }
  }

  @Override
  public String digest() throws IOException {
    return input.knownDigest() != null ? input.knownDigest() : ((TextFile) text).digest();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
