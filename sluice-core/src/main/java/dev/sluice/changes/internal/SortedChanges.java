package dev.sluice.changes.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.StoredList;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/** Changes in a sorter, netted as they are read. A chunk is a range of keys. */
final class SortedChanges implements ChangeSource {
  private final Schema schema;
  private final List<Integer> key;
  private final ExternalSorter sorter;
  private final Supplier<Netting> netting;
  private long deletes;
  private String firstDelete = "";

  /**
   * Reads everything once, so that a window that cannot be netted fails before any of it is sent.
   */
  SortedChanges(Schema schema, List<Integer> key, ExternalSorter sorter, Supplier<Netting> netting)
      throws IOException {
    this.schema = schema;
    this.key = key;
    this.sorter = sorter;
    this.netting = netting;
    try (Rows rows = new Rows(Cut.EVERYTHING)) {
      while (rows.advance()) {
        if (rows.isDelete() && deletes++ == 0) {
          rows.show();
          firstDelete = RowText.identify(schema, key, rows.cells());
        }
      }
    }
  }

  @Override
  public void cut(long chunkBytes, StoredList<Cut> cuts) throws IOException {
    long overhead = CellRows.textOverhead(schema);
    try (Rows rows = new Rows(Cut.EVERYTHING)) {
      boolean more = rows.advance();
      while (more) {
        String start = Base64.getEncoder().encodeToString(rows.group.toByteArray());
        long skip = rows.copy;
        long count = 0;
        long bytes = 0;
        while (more && (count == 0 || bytes + overhead + rows.net.row.size() <= chunkBytes)) {
          bytes += overhead + rows.net.row.size();
          count++;
          more = rows.advance();
        }
        cuts.add(new Cut(0, start, skip, count));
      }
    }
  }

  @Override
  public CellRows read(Cut cut) throws IOException {
    return new Rows(cut);
  }

  @Override
  public long deletes() {
    return deletes;
  }

  @Override
  public String firstDelete() {
    return firstDelete;
  }

  private final class Rows extends CellRows {
    private final Netting net = netting.get();
    private final Buffer group = new Buffer(0);
    private final RowView row = new RowView(schema.columns().size());
    private final int[] outsideKey;
    private final ExternalSorter.EntryIterator entries;
    private boolean hasEntry;
    private long left;
    private long copies;
    private long copy;

    Rows(Cut cut) throws IOException {
      super(schema);
      this.outsideKey =
          IntStream.range(0, row.columns())
              .filter(
                  column -> !key.isEmpty() && !key.contains(schema.columns().get(column).fieldId()))
              .toArray();
      this.left = cut.rows();
      try (Closer undo = new Closer()) {
        this.entries = undo.add(sorter.newIterator());
        this.hasEntry = entries.seek(Base64.getDecoder().decode(cut.key()));
        for (long skipped = 0; skipped < cut.skip(); skipped++) {
          advance();
        }
        undo.transfer();
      }
    }

    @Override
    public boolean next() throws IOException {
      if (left == 0 || !advance()) {
        return false;
      }
      left--;
      show();
      return true;
    }

    void show() {
      row.view(net.row);
      for (int i = 0; net.delete && i < outsideKey.length; i++) {
        row.setNull(outsideKey[i]);
      }
    }

    boolean advance() throws IOException {
      copy++;
      while (copy >= copies && hasEntry) {
        SortKey.copyGroup(entries.key(), group);
        net.begin();
        do {
          net.see(SortKey.kind(entries.key()), SortKey.number(entries.key()), entries);
          hasEntry = entries.next();
        } while (hasEntry && SortKey.isIn(entries.key(), group));
        copies = net.end();
        copy = 0;
      }
      return copy < copies;
    }

    @Override
    public boolean isDelete() {
      return net.delete;
    }

    @Override
    public RowView cells() {
      return row;
    }

    @Override
    public void close() throws IOException {
      entries.close();
    }
  }
}
