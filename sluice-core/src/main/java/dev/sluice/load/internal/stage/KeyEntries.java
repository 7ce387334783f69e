package dev.sluice.load.internal.stage;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowView;
import dev.sluice.internal.formats.TableKeys;
import dev.sluice.internal.row.KeyEncoder;
import dev.sluice.internal.row.Row;
import dev.sluice.load.OnDuplicate;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;

/**
 * Writes a row's keys to a sorter. An entry's key is the key's number, its cells, and the row's id,
 * so rows that share a key are adjacent. Its value is the row's partition. For one thread.
 */
public final class KeyEntries implements Closeable {
  /** The most bytes in a key, and in a partition. */
  public static final int LONGEST = 16 << 10;

  private final ExternalSorter.EntryWriter out;
  private final KeyEncoder[] encoders;
  private final Buffer[] keys;
  private final long idMask;
  private final Buffer noPartition = new Buffer(0);

  /** The schema is that of the rows, which may be a projection. */
  public KeyEntries(
      ExternalSorter.EntryWriter out, Schema schema, TableKeys tableKeys, OnDuplicate action) {
    this.out = out;
    this.encoders =
        tableKeys.all().stream()
            .map(key -> new KeyEncoder(schema, key, tableKeys.formsOf(key)))
            .toArray(KeyEncoder[]::new);
    this.keys = Stream.generate(() -> new Buffer(32)).limit(encoders.length).toArray(Buffer[]::new);
    this.idMask = idMask(action);
  }

  /** XORed with ids. Under REPLACE they sort backwards, so the winner is always a group's first. */
  public static long idMask(OnDuplicate action) {
    return action == OnDuplicate.REPLACE ? -1 : 0;
  }

  /** Takes the row's keys, leaving out any that is too long. Returns false if one is. */
  public boolean encode(Row row) {
    boolean fit = true;
    for (int number = 0; number < encoders.length; number++) {
      fit &= end(number, encoders[number].add(row, begin(number)));
    }
    return fit;
  }

  /** The same, for a row of the table. */
  public void encode(RowView row) {
    for (int number = 0; number < encoders.length; number++) {
      end(number, encoders[number].add(row, begin(number)));
    }
  }

  private Buffer begin(int number) {
    keys[number].clear();
    keys[number].add(number);
    return keys[number];
  }

  private boolean end(int number, boolean hasValue) {
    if (!hasValue) {
      keys[number].clear();
    } else if (keys[number].size() > LONGEST) {
      keys[number] = new Buffer(0);
      return false;
    }
    return true;
  }

  /** Writes those of the last encoded keys that the filter may have, with no partition. */
  public void write(long rowId, KeyFilter wanted) throws IOException {
    for (Buffer key : keys) {
      if (!wanted.mayHave(key)) {
        key.clear();
      }
    }
    write(rowId, noPartition);
  }

  /** Writes the keys that were last encoded. */
  public void write(long rowId, Buffer partition) throws IOException {
    for (Buffer key : keys) {
      if (key.size() > 0) {
        key.addLongBig(rowId ^ idMask);
        out.put(key, partition);
      }
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
