package dev.sluice.internal.write;

import dev.sluice.cells.Buffer;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.FileEntries;
import dev.sluice.lake.internal.ManifestSpool;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;

/** What a batch has done to each table, in a sorter: its new files, and where each key now is. */
public record Outcomes(ExternalSorter sorter) {
  private static final int FILE = 0;
  private static final int KEY = 1;
  private static final int PREFIX = TableNumbers.BYTES + 1;
  private static final Slice NOWHERE = Slice.of(new Buffer(0));

  /** The place is empty if the key is deleted. */
  public interface KeyWork {
    void run(Slice key, Slice place) throws IOException;
  }

  public Writer newWriter() throws IOException {
    return new Writer(sorter.newWriter());
  }

  /** Writes the manifests of a table's new files. */
  public AddedFiles list(Destination destination, Table table) throws IOException {
    return list(destination, table, NewFiles.unlisted(table));
  }

  /** The same, with these names for the manifests. */
  public AddedFiles list(Destination destination, Table table, NewFiles names) throws IOException {
    try (ManifestSpool manifests = new ManifestSpool(table, destination.spec(), names)) {
      forEachFile(destination, manifests::add);
      return manifests.finish();
    }
  }

  public void forEachFile(Destination table, Consumer<DataFile> work) throws IOException {
    Map<Integer, PartitionSpec> specs = Map.of(table.spec().specId(), table.spec());
    forEach(
        table,
        FILE,
        KeyRange.ALL,
        (key, json) -> work.accept((DataFile) FileEntries.fromJson(json.toByteArray(), specs)));
  }

  /** Cuts the keys of a batch that has one table. */
  public List<KeyRange> split(int ranges) throws IOException {
    return KeyRange.split(sorter, ranges, key -> key.length);
  }

  /** In order of key, all or those within one range of {@link #split}. */
  public void forEachKey(Destination table, KeyRange range, KeyWork work) throws IOException {
    forEach(table, KEY, range, work);
  }

  private void forEach(Destination table, int kind, KeyRange range, KeyWork work)
      throws IOException {
    Buffer prefix = start(new Buffer(PREFIX), table, kind);
    byte[] first = prefix.toByteArray();
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      for (boolean more =
              entries.seek(
                  Arrays.compareUnsigned(first, range.start()) < 0 ? range.start() : first);
          more
              && prefix.holds(entries.key().array(), entries.key().offset(), PREFIX)
              && range.reaches(entries.key());
          more = entries.next()) {
        work.run(entries.key().after(PREFIX), entries.value());
      }
    }
  }

  private static Buffer start(Buffer key, Destination table, int kind) {
    key.clear();
    TableNumbers.add(key, table.number());
    key.add(kind);
    return key;
  }

  /** For one thread. */
  public static final class Writer implements Closeable {
    private final ExternalSorter.EntryWriter out;
    private final Buffer sorted = new Buffer(0);

    private Writer(ExternalSorter.EntryWriter out) {
      this.out = out;
    }

    public void deleted(Destination table, Buffer key) throws IOException {
      written(table, Slice.of(key), NOWHERE);
    }

    void written(Destination table, Slice key, Slice place) throws IOException {
      key.addTo(start(sorted, table, KEY));
      out.put(sorted.array(), 0, sorted.size(), place.array(), place.offset(), place.length());
    }

    /** The rank starts with the partition, so that manifests can be skipped by that. */
    void file(Destination table, Buffer rank, DataFile file) throws IOException {
      start(sorted, table, FILE).add(rank);
      out.put(sorted.toByteArray(), FileEntries.toJson(file, table.spec()));
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
