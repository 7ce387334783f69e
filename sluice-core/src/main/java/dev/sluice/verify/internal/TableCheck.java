package dev.sluice.verify.internal;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.changes.internal.Groups;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.changes.internal.RepeatedKeys;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.row.KeyEncoder;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.TableReader;
import dev.sluice.verify.Verification;
import dev.sluice.verify.Verification.Kind;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/** Checks the files of a table's current snapshot, then reads its rows and sorts their keys. */
public final class TableCheck {
  private final Table table;
  private final Workspace workspace;
  private final @Nullable Snapshot snapshot;
  private final Findings findings;

  public TableCheck(Table table, Workspace workspace) {
    this.table = table;
    this.workspace = workspace;
    this.snapshot = table.currentSnapshot();
    this.findings = new Findings(snapshot);
  }

  public Verification run(List<List<Integer>> keys) throws IOException {
    workspace.progress().stage("checking the files", 0, Progress.Unit.ROWS);
    if (snapshot != null && isWhole(snapshot.manifestListLocation(), -1)) {
      reading(
          snapshot.manifestListLocation(),
          () -> {
            for (ManifestFile manifest : snapshot.allManifests(table.io())) {
              if (isWhole(manifest.path(), manifest.length())) {
                reading(manifest.path(), () -> checkFiles(manifest));
              }
            }
          });
    }
    if (findings.isClean()) {
      try {
        checkRows(keys);
      } catch (IOException | RuntimeException e) {
        readEachFile();
        if (findings.isClean()) {
          throw e;
        }
      }
    }
    if (keys.isEmpty()) {
      workspace.progress().note(table.name() + " has no key, so only its files were checked.");
    }
    return findings;
  }

  private void reading(String location, Database.Work work) {
    try {
      work.run();
    } catch (IOException | RuntimeException e) {
      damaged(
          location,
          "it cannot be read: " + Failures.reason(e.getCause() == null ? e : e.getCause()));
    }
  }

  /** Finds out which files have made the reading of all fail. */
  private void readEachFile() throws IOException {
    if (snapshot == null) {
      return;
    }
    try (CloseableIterable<FileScanTask> files =
        table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
      for (FileScanTask file : files) {
        long rows = file.file().recordCount();
        if (rows < 0 || rows > Integer.MAX_VALUE) {
          // Planning has refused such a file, and says why. It need not be damaged.
          continue;
        }
        reading(
            file.file().location(),
            () ->
                new TableReader(table)
                    .rows(file, table.schema(), PositionedRows.ALL)
                    .drain((row, position) -> {}));
      }
    }
  }

  private void checkFiles(ManifestFile manifest) throws IOException {
    try (CloseableIterable<? extends ContentFile<?>> live =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), table.specs())
            : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
      for (ContentFile<?> file : live) {
        isWhole(file.location(), file.fileSizeInBytes());
      }
    }
  }

  /** A length below zero is not known. */
  private boolean isWhole(String location, long length) {
    InputFile file = table.io().newInputFile(location);
    if (!file.exists()) {
      return damaged(location, "it is gone");
    }
    return length < 0
        || file.getLength() == length
        || damaged(location, "it has %d bytes, not %d".formatted(file.getLength(), length));
  }

  private boolean damaged(String location, String why) {
    findings.add(Kind.DAMAGED, 1, () -> location, () -> why);
    return false;
  }

  /** Reading checks each file's count of rows, and each page against its CRC if it has one. */
  private void checkRows(List<List<Integer>> keys) throws IOException {
    Groups groups = new Groups(workspace);
    Checksums sums = new Checksums();
    LakeRows rows = new LakeRows(table, snapshot, table.schema(), workspace);
    workspace.progress().stage("reading the rows", 0, Progress.Unit.ROWS);
    rows.read(thread -> new Keys(table.schema(), keys, new GroupWriter(groups, thread), sums));
    findings.totals(sums.total(Checksums.LAKE), null);
    RepeatedKeys repeated = RepeatedKeys.among(groups, Findings.MOST_KEPT);
    for (RepeatedKeys.Repeat key : repeated.first()) {
      findings.add(
          Kind.REPEATED, 1, () -> identify(keys, key.value()), () -> key.rows() + " rows have it");
    }
    findings.addUnnamed(Kind.REPEATED, repeated.count() - repeated.first().size());
  }

  /** The value is a key's cells, after its number. */
  private String identify(List<List<Integer>> keys, Buffer value) {
    List<Integer> key = keys.get((int) Cells.number(value.array(), 0));
    Buffer cells =
        Buffer.of(Arrays.copyOfRange(value.array(), Cells.end(value.array(), 0), value.size()));
    return RowText.identify(
        KeyColumns.select(table.schema(), key), key, RowView.of(key.size(), cells));
  }

  /** Sums one thread's rows, and sorts their keys. */
  private static final class Keys implements LakeRows.Reader {
    private final List<KeyEncoder> encoders;
    private final ComparedRow compared;
    private final GroupWriter out;
    private final Checksums all;
    private final Checksums part = new Checksums();
    private final Buffer key = new Buffer(0);

    Keys(Schema schema, List<List<Integer>> keys, GroupWriter out, Checksums all) {
      this.encoders = keys.stream().map(each -> new KeyEncoder(schema, each)).toList();
      this.compared = new ComparedRow(schema, schema.columns(), List.of());
      this.out = out;
      this.all = all;
    }

    @Override
    public void see(RowView row) {
      part.add(Checksums.LAKE, 0, compared.setFromLake(row).bytes);
      for (int number = 0; number < encoders.size(); number++) {
        key.clear();
        Cells.addNumber(key, number);
        if (encoders.get(number).add(row, key)) {
          out.add(key, 0, key);
        }
      }
    }

    @Override
    public void close() throws IOException {
      all.addAll(part);
      out.close();
    }
  }
}
