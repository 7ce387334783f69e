package dev.sluice.internal.formats;

import dev.sluice.internal.row.Row;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns one input's splits into rows of the table. For one thread. */
public interface Decoder extends RowCursor {

  /** The room to make for the row's cells. Refuses a row that is over the limit. */
  int mostBytes();

  /** Adds the row's cells, or some of them and says what is wrong. */
  @Nullable Fault parse(Row row);

  /** Parses the row in place of all that the buffer holds. */
  default @Nullable Fault parseAlone(Row row) {
    row.buffer().clear();
    row.buffer().ensure(mostBytes());
    return parse(row);
  }

  /** The same rows, of which each good one also goes through a step that checks or completes it. */
  default Decoder then(Function<Row, @Nullable Fault> step) {
    return new CursorDecoder<Decoder>(this) {
      @Override
      public int mostBytes() {
        return rows.mostBytes();
      }

      @Override
      public @Nullable Fault parse(Row row) {
        Fault fault = rows.parse(row);
        return fault != null ? fault : step.apply(row);
      }
    };
  }
}
