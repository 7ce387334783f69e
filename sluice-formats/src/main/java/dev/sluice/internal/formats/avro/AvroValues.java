package dev.sluice.internal.formats.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.io.IOException;
import java.util.List;
import org.apache.avro.io.BinaryDecoder;

/** Reads Avro's values into cells, with no object for each. */
final class AvroValues {
  static final Reader NULL = (in, out, most) -> Cells.addNull(out);
  static final Reader BOOLEAN = (in, out, most) -> Cells.addNumber(out, in.readBoolean() ? 1 : 0);
  static final Reader INT = (in, out, most) -> Cells.addNumber(out, in.readInt());
  static final Reader LONG = (in, out, most) -> Cells.addNumber(out, in.readLong());
  static final Reader FLOAT =
      (in, out, most) -> Cells.addNumber(out, Float.floatToIntBits(in.readFloat()));
  static final Reader DOUBLE =
      (in, out, most) -> Cells.addNumber(out, Double.doubleToLongBits(in.readDouble()));
  static final Reader BYTES = (in, out, most) -> addBytes(in, in.readLong(), out, most);

  private AvroValues() {}

  /** Adds the cells of the next value, unless they would take the buffer past a size. */
  interface Reader {
    void add(BinaryDecoder in, Buffer out, int mostSize) throws IOException;
  }

  /** A row has outgrown the room that it was given. */
  static final class TooLong extends IOException {
    private static final long serialVersionUID = 1L;
  }

  static Reader fixed(int length) {
    return (in, out, most) -> addBytes(in, length, out, most);
  }

  private static void addBytes(BinaryDecoder in, long length, Buffer out, int most)
      throws IOException {
    if (length < 0) {
      throw new IOException("a value has a negative length");
    } else if (length > most - out.size()) {
      throw new TooLong();
    }
    Cells.addTag(out, (int) length);
    in.readFixed(out.ensure((int) length), out.size(), (int) length);
    out.resize(out.size() + (int) length);
  }

  static Reader symbol(List<String> symbols) {
    byte[][] names = symbols.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
    return (in, out, most) -> Cells.addBytes(out, names[choice(in, names.length)]);
  }

  /** One of the readers, by the index that comes first. */
  static Reader union(List<Reader> readers) {
    Reader[] branches = readers.toArray(Reader[]::new);
    return (in, out, most) -> branches[choice(in, branches.length)].add(in, out, most);
  }

  private static int choice(BinaryDecoder in, int choices) throws IOException {
    int index = in.readIndex();
    if (index < 0 || index >= choices) {
      throw new IOException("a value is none of those that its union or enum has");
    }
    return index;
  }

  /** A cell from each of the readers. */
  static Reader inTurn(List<Reader> readers) {
    Reader[] parts = readers.toArray(Reader[]::new);
    return (in, out, most) -> {
      for (Reader part : parts) {
        part.add(in, out, most);
      }
    };
  }

  /** One cell that holds what the reader adds. */
  static Reader nested(Reader contents) {
    return (in, out, most) -> {
      int cell = Cells.open(out);
      contents.add(in, out, most);
      Cells.close(out, cell);
    };
  }

  /** An array or a map, which Avro frames alike. */
  static Reader entries(Reader entry) {
    return nested(
        (in, out, most) -> {
          for (long count = in.readArrayStart(); count > 0; count = in.arrayNext()) {
            for (long done = 0; done < count; done++) {
              entry.add(in, out, most);
              if (out.size() > most) {
                throw new TooLong();
              }
            }
          }
        });
  }
}
