package dev.sluice.verify.internal;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowView;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.sort.Slice;
import dev.sluice.verify.Copy;
import dev.sluice.verify.Verification;
import dev.sluice.verify.Verification.Kind;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Compares a snapshot with a copy. The first pass sums each side into buckets of keys, and needs no
 * disk. Only if some buckets differ does a second read both again, and sort the rows of those.
 */
public final class Comparison {
  private static final int LAKE = 0;
  private static final int COPY = 1;

  private final LakeRows lake;
  private final List<Integer> key;
  private final Copy copy;
  private final Workspace workspace;
  private final List<NestedField> columns;
  private final Findings findings;
  private final boolean roundsFloats;

  /** Takes the changes that would make a copy with a key equal to the lake. */
  public interface Mends {
    Mends NONE = (row, delete) -> {};

    /** The row has the lake's columns. */
    void add(Buffer row, boolean delete) throws IOException;

    /** No change by key can remove this difference. */
    default void impossible(String why) {}
  }

  /** With no key, whole rows are compared as multisets. */
  public Comparison(LakeRows lake, List<Integer> key, Copy copy, Workspace workspace)
      throws IOException {
    this.lake = lake;
    this.key = key;
    this.copy = copy;
    this.workspace = workspace;
    this.columns = copy.columnsOf(lake.schema);
    this.findings = new Findings(lake.snapshot);
    if (!columns.stream().map(NestedField::fieldId).toList().containsAll(key)) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "The key has a column that is excluded, or that the source lacks. Check --exclude and"
              + " --key.");
    }
    // A rounded key would name another row to a repair.
    this.roundsFloats =
        key.stream()
                .map(lake.schema::findType)
                .noneMatch(
                    type -> type instanceof Types.FloatType || type instanceof Types.DoubleType)
            && copy.roundsFloats();
  }

  private ComparedRow newRow() {
    return new ComparedRow(lake.schema, columns, key, new Scalars(roundsFloats));
  }

  public Verification run(Mends mends) throws IOException {
    Checksums ours = new Checksums();
    Checksums theirs = new Checksums();
    workspace.progress().stage("summing both sides", 0, Progress.Unit.ROWS);
    lake.read(() -> new Summing(ours, theirs));
    findings.totals(ours.total(), theirs.total());
    BitSet differing = ours.differingFrom(theirs);
    if (!differing.isEmpty()) {
      narrow(differing).visit(new Judge(mends));
      if (findings.isClean()) {
        throw new SluiceException(
            ErrorCode.INPUT_CHANGED,
            "The rows changed while they were being compared. Run again when nothing writes to"
                + " them.");
      }
    }
    return findings;
  }

  private Groups narrow(BitSet differing) throws IOException {
    Groups groups = new Groups(workspace);
    workspace.progress().stage("narrowing both sides", 0, Progress.Unit.ROWS);
    lake.read(() -> new Narrowing(differing, groups.newWriter()));
    return groups;
  }

  /** What one thread does with rows of either side. */
  private abstract class Pass implements LakeRows.Reader {
    final ComparedRow row = newRow();

    /** Takes {@link #row}. The cells are null if it is the copy's. */
    abstract void take(@Nullable RowView cells);

    @Override
    public void first() throws IOException {
      RowCounter counter = new RowCounter(workspace.progress());
      copy.read(
          columns,
          values -> {
            row.setFromCopy(values);
            take(null);
            counter.add();
          });
    }

    @Override
    public void see(RowView cells) {
      row.setFromLake(cells);
      take(cells);
    }
  }

  private final class Summing extends Pass {
    private final Checksums ours;
    private final Checksums theirs;
    private final Checksums part = new Checksums();

    Summing(Checksums ours, Checksums theirs) {
      this.ours = ours;
      this.theirs = theirs;
    }

    @Override
    void take(@Nullable RowView cells) {
      (cells == null ? theirs : part).add(Checksums.bucket(row.key()), row.bytes);
    }

    @Override
    public void close() {
      ours.addAll(part);
    }
  }

  private final class Narrowing extends Pass {
    private final BitSet differing;
    private final Groups.Writer out;
    private final Buffer whole = new Buffer(0);

    Narrowing(BitSet differing, Groups.Writer out) {
      this.differing = differing;
      this.out = out;
    }

    @Override
    void take(@Nullable RowView cells) {
      if (!differing.get(Checksums.bucket(row.key()))) {
        return;
      } else if (cells == null) {
        out.add(row.key(), COPY, row.bytes);
      } else {
        whole.clear();
        cells.addCells(whole);
        out.add(row.key(), LAKE, whole);
      }
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }

  /** Decides what is wrong with each key. */
  private final class Judge implements Groups.Visitor {
    private final Mends mends;
    private final Buffer whole = new Buffer(0);
    private final RowView cells = new RowView(lake.schema.columns().size());
    private final ComparedRow ours = newRow();
    private final ComparedRow theirs = newRow();
    private long inLake;
    private long inCopy;

    Judge(Mends mends) {
      this.mends = mends;
    }

    @Override
    public void row(int side, Slice row) {
      if (side == COPY) {
        inCopy++;
        theirs.set(row);
      } else {
        inLake++;
        whole.set(row.array(), row.offset(), row.length());
        cells.view(whole);
        ours.setFromLake(cells);
      }
    }

    @Override
    public void endGroup() throws IOException {
      if (key.isEmpty()) {
        if (inLake != inCopy) {
          report(inLake > inCopy ? Kind.MISSING : Kind.EXTRA, Math.abs(inLake - inCopy));
        }
      } else if (inLake > 1) {
        report(Kind.REPEATED, 1);
        mends.impossible("the lake has several rows with " + ours.identify());
      } else if (inLake == 0) {
        report(Kind.EXTRA, inCopy);
        whole.clear();
        if (theirs.addKeyRow(cells.columns(), whole)) {
          mends.add(whole, true);
        } else {
          mends.impossible("the lake's types cannot hold the key " + theirs.identify());
        }
      } else if (inCopy != 1) {
        report(inCopy == 0 ? Kind.MISSING : Kind.EXTRA, Math.abs(inCopy - 1));
        mends.add(whole, false);
      } else if (!ours.bytes.holds(theirs.bytes.array(), 0, theirs.bytes.size())) {
        findings.add(Kind.CHANGED, 1, ours::identify, () -> ours.differenceFrom(theirs));
        mends.add(whole, false);
      }
      inLake = 0;
      inCopy = 0;
    }

    private void report(Kind kind, long count) {
      findings.add(
          kind,
          count,
          (inLake > 0 ? ours : theirs)::identify,
          () -> "%d there, and %d in the lake".formatted(inCopy, inLake));
    }
  }
}
