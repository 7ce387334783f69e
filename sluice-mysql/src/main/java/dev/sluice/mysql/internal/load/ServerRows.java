package dev.sluice.mysql.internal.load;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.formats.definition.LiteralReader;
import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.KeyForm;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.RowHash;
import dev.sluice.internal.row.Storage;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Reads the rows that the server has, and hashes rows so that what was sent equals what comes back.
 * For one thread.
 */
final class ServerRows {
  private static final int ROWS_PER_REPORT = 4096;

  private final TargetTable target;
  private final Storage[] storage;
  private final SqlType[] types;

  /** Takes rows, which are valid until it returns. */
  interface Visitor {
    void visit(Row row) throws IOException;
  }

  ServerRows(TargetTable target) {
    this.target = target;
    this.storage = target.types().stream().map(Storage::of).toArray(Storage[]::new);
    this.types = target.columns().stream().map(SqlColumn::type).toArray(SqlType[]::new);
  }

  /** Of every row that the table has. */
  Checksum checksum(Progress progress) throws IOException {
    return read(column -> true, row -> {}, progress);
  }

  /**
   * Streams the table. The columns that are not wanted are NULL, and so is a value that no input
   * could have, such as a zero date.
   */
  Checksum read(IntPredicate wanted, Visitor visitor, Progress progress) throws IOException {
    LiteralReader.Setting setting =
        new LiteralReader.Setting("", false, ZoneOffset.UTC, true, SqlDialect.MYSQL);
    LiteralReader[] readers = new LiteralReader[types.length];
    Arrays.setAll(
        readers,
        column ->
            new LiteralReader(target.types().get(column), target.columns().get(column), setting));
    String selected =
        IntStream.range(0, types.length)
            .mapToObj(
                column ->
                    wanted.test(column) ? SqlText.selected(target.columns().get(column)) : "NULL")
            .collect(Collectors.joining(", "));
    Row row = new Row(new Buffer(0), types.length);
    Buffer text = new Buffer(0);
    long[] countAndSum = new long[2];
    target
        .connection()
        .forEach(
            "SELECT " + selected + " FROM " + target.table().quoted(),
            result -> {
              row.buffer().clear();
              for (int column = 0; column < readers.length; column++) {
                byte[] value = result.getBytes(column + 1);
                row.begin(column);
                if (value != null) {
                  text.set(value, 0, value.length);
                }
                if (value == null
                    || readers[column].add(
                            types[column].family() == SqlType.Family.BIT
                                ? Literal.NUMBER
                                : Literal.UNICODE,
                            text.array(),
                            0,
                            text.size(),
                            row.buffer())
                        != null) {
                  Cells.addNull(row.buffer());
                }
              }
              visitor.visit(row);
              countAndSum[1] += hash(row);
              if (++countAndSum[0] % ROWS_PER_REPORT == 0) {
                Workers.checkInterrupt();
                progress.advance(ROWS_PER_REPORT);
              }
            });
    return new Checksum(countAndSum[0], countAndSum[1]);
  }

  long hash(Row row) {
    long hash = RowHash.START;
    byte[] data = row.data();
    for (int column = 0; column < types.length; column++) {
      int cell = row.cell(column);
      hash =
          Cells.isNull(data, cell)
              ? RowHash.withNull(hash)
              : RowHash.with(
                  hash,
                  storage[column].isNumber()
                      ? number(column, Cells.number(data, cell))
                      : bytes(column, data, cell));
    }
    return hash;
  }

  /** Servers keep no minus zero. */
  private long number(int column, long bits) {
    return (storage[column] == Storage.FLOAT && bits == Integer.MIN_VALUE)
            || (storage[column] == Storage.DOUBLE && bits == Long.MIN_VALUE)
        ? 0
        : bits;
  }

  /** They respell JSON and addresses, and pad BINARY. */
  private long bytes(int column, byte[] data, int cell) {
    if (types[column].family() == SqlType.Family.JSON
        || types[column].family() == SqlType.Family.INET) {
      return 0;
    }
    int from = Cells.payload(data, cell);
    int to = Cells.end(data, cell);
    return Bytes.hash(
        data,
        from,
        (types[column].name().equals("binary") ? new KeyForm(0, 0).end(data, from, to, false) : to)
            - from);
  }
}
