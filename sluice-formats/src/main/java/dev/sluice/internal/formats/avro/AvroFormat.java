package dev.sluice.internal.formats.avro;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.typed.StoredColumns;
import dev.sluice.internal.formats.typed.StoredRows;
import dev.sluice.internal.formats.typed.TypedFormat;
import dev.sluice.internal.formats.typed.WriterCalendar;
import dev.sluice.internal.io.Closer;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** Avro container files. */
public final class AvroFormat extends TypedFormat {
  public AvroFormat(ReadContext context) {
    super("Avro", context);
  }

  @Override
  protected StoredColumns columns(Input input) throws IOException {
    try (Container file = new Container(input, memoryForAll())) {
      WriterCalendar calendar =
          WriterCalendar.of(file.properties(), WriterCalendar.PROLEPTIC, context().settings());
      return new StoredColumns(
          file.schema().toString(),
          calendar,
          new AvroFields(context().settings(), calendar)
              .columns(file.schema()).stream().map(AvroFields.Field::stored).toList(),
          Set.of());
    }
  }

  @Override
  protected StoredRows rows(Input input) throws IOException {
    try (Closer undo = new Closer()) {
      Container file = undo.add(new Container(input, memoryPerFile()));
      // The calendar bears only on what the cells mean.
      List<AvroFields.Field> columns =
          new AvroFields(context().settings(), WriterCalendar.PROLEPTIC).columns(file.schema());
      undo.transfer();
      return new Rows(file, AvroValues.inTurn(AvroFields.readers(columns)));
    }
  }

  private record Rows(Container file, AvroValues.Reader row) implements StoredRows {
    @Override
    public boolean hasNext() throws IOException {
      return file.hasNext();
    }

    @Override
    public boolean addRow(Buffer out, int mostSize) throws IOException {
      try {
        row.add(file.next(), out, mostSize);
        return out.size() <= mostSize;
      } catch (AvroValues.TooLong e) {
        return false;
      } catch (EOFException e) {
        throw new IOException("it was cut short, or a block ends before its rows do", e);
      }
    }

    @Override
    public double fractionRead() {
      return file.fractionRead();
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
