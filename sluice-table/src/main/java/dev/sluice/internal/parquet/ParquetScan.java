package dev.sluice.internal.parquet;

import dev.sluice.ByteSize;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.TooLarge;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of anyone's Parquet file, with each value as the file stores it, in fixed memory
 * however large the row groups are. For one thread at a time.
 *
 * <p>Each column holds a page and its dictionary. When those together pass a third of the memory,
 * the columns that hold most are decoded to disk. The rest is for the page that is being read.
 */
public final class ParquetScan implements Closeable {
  private final List<ColumnDescriptor> descriptors;
  private final ParquetField[] columns;
  private final Iterator<ParquetFooter.Group> groups;
  private final PageSource pages;
  private final long memory;
  private final Scratch scratch;
  private final LeafValues[] leaves;
  private final Assembler assembler;
  private final long[] held;
  private long allHeld;
  private long rowsLeft;
  private @Nullable BlockFile spill;

  /** Gives an empty file, in place of the last. */
  public interface Scratch {
    BlockFile create() throws IOException;
  }

  /** The columns are those that {@link ParquetFields} finds. */
  public ParquetScan(
      InputFile file,
      ParquetFooter footer,
      List<ParquetField> columns,
      long memory,
      Scratch scratch) {
    this.descriptors = footer.schema().getColumns();
    this.columns = columns.toArray(ParquetField[]::new);
    this.groups = footer.groups().iterator();
    this.memory = memory;
    this.scratch = scratch;
    this.leaves = new LeafValues[descriptors.size()];
    this.assembler = new Assembler(leaves);
    this.held = new long[leaves.length];
    this.pages = new PageSource(file.newStream());
  }

  public boolean hasNext() throws IOException {
    while (rowsLeft == 0) {
      if (Arrays.stream(leaves).anyMatch(leaf -> leaf != null && leaf.definition() >= 0)) {
        throw new IOException("a column has more values than its row group has rows");
      } else if (!groups.hasNext()) {
        return false;
      }
      enter(groups.next());
    }
    return true;
  }

  /** Adds the next row's cells. Returns false, and cannot go on, if the buffer passes this size. */
  public boolean addRow(Buffer out, int mostSize) throws IOException {
    try {
      for (ParquetField column : columns) {
        if (column.kind() == ParquetField.Kind.VALUE
            && leaves[column.firstLeaf()] instanceof ChunkValues flat) {
          flat.addFlat(out);
        } else {
          assembler.add(column, out, mostSize);
        }
        if (out.size() > mostSize) {
          return false;
        }
        if (allHeld > memory / 3) {
          spillLargest();
        }
      }
    } catch (Assembler.TooLong e) {
      return false;
    }
    rowsLeft--;
    return true;
  }

  private void enter(ParquetFooter.Group group) throws IOException {
    Arrays.fill(leaves, null);
    Arrays.fill(held, 0);
    allHeld = 0;
    closeSpill();
    for (int number = 0; number < leaves.length && group.rows() > 0; number++) {
      int leaf = number;
      leaves[leaf] =
          new ChunkValues(
              descriptors.get(leaf),
              group.chunks().get(leaf),
              pages,
              (kept, passing) -> hold(leaf, kept, passing));
      leaves[leaf].skip();
      spillLargest();
    }
    rowsLeft = group.rows();
  }

  private void hold(int leaf, long kept, long passing) throws IOException {
    if (kept + passing > memory * 2 / 3) {
      throw new TooLarge(
          "a page in %s that takes %s to read, too much for the memory. Raise --memory or lower --threads, or write the file with smaller pages"
              .formatted(
                  String.join(".", descriptors.get(leaf).getPath()), new ByteSize(kept + passing)));
    }
    allHeld += kept - held[leaf];
    held[leaf] = kept;
  }

  private void spillLargest() throws IOException {
    while (allHeld > memory / 3) {
      int largest = 0;
      for (int leaf = 1; leaf < held.length; leaf++) {
        largest = held[leaf] > held[largest] ? leaf : largest;
      }
      if (spill == null) {
        spill = scratch.create();
      }
      leaves[largest] =
          new SpilledValues(
              (ChunkValues) leaves[largest],
              spill,
              Bytes.clamp(memory / 16 / leaves.length, 128, 64 << 10));
      hold(largest, 0, 0);
    }
  }

  private void closeSpill() throws IOException {
    if (spill != null) {
      spill.close();
      spill = null;
    }
  }

  @Override
  public void close() throws IOException {
    try (pages) {
      closeSpill();
    }
  }
}
