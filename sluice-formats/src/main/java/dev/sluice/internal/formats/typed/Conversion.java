package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.text.ValueParsers;
import org.apache.iceberg.types.Type;

/** Makes the table's cell of a cell as the file has it. For one thread. */
public interface Conversion {
  /** The cell is not NULL. */
  void add(byte[] data, int cell, Buffer out) throws Misfit;

  /** A value cannot be stored exactly. The message is a {@link Fault#reason}. */
  final class Misfit extends Exception {
    private static final long serialVersionUID = 1L;

    private final String value;

    public Misfit(String value, String reason) {
      super(reason, null, false, false);
      this.value = value;
    }

    public static Misfit of(String value, Type type) {
      return new Misfit(value, ValueParsers.misfit(type));
    }

    String value() {
      return value;
    }
  }

  /** This, and then the other on what it gives. */
  default Conversion then(Conversion next) {
    if (equals(Shortcut.COPY) || next.equals(Shortcut.COPY)) {
      return equals(Shortcut.COPY) ? next : this;
    }
    Buffer between = new Buffer(0);
    return (data, cell, out) -> {
      between.clear();
      add(data, cell, between);
      next.add(between.array(), 0, out);
    };
  }
}
