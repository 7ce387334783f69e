package dev.sluice.maintain.internal;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.IngestSettings;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.row.SortKeyEncoder;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.internal.scan.TableReader;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionCheck;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.Places;
import dev.sluice.internal.write.RowOrder;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.ManifestSpool;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Copies the live rows of some files into new ones, in the table's current columns, partitions and
 * order. On format 3 each row keeps its lineage.
 */
final class Rewrite {
  private static final List<NestedField> LINEAGE =
      List.of(MetadataColumns.ROW_ID, MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);

  private final TableIdentifier name;
  private final Table table;
  private final IngestContext context;
  private final List<NestedField> lineage;
  private final Schema schema;
  private final SortOrder order;
  private final AtomicLong rows = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicInteger largestRow = new AtomicInteger();
  private final AtomicBoolean sorted = new AtomicBoolean(true);

  Rewrite(Lake lake, TableIdentifier name, Table table, Resources resources, Progress progress) {
    PartitionCheck.checkSpec(name, table);
    this.name = name;
    this.table = table;
    this.context =
        IngestContext.of(
            lake, resources, "maintain", IngestSettings.of(IngestOptions.DEFAULTS), progress);
    this.lineage = TableUtil.formatVersion(table) >= 3 ? LINEAGE : List.of();
    this.schema =
        new Schema(Stream.concat(table.schema().columns().stream(), lineage.stream()).toList());
    this.order = SortKeyEncoder.orderOf(table);
  }

  /** The sequence number is as a {@link ManifestSpool} takes it. */
  AddedFiles run(List<FileScanTask> files, NewFiles names, OptionalLong sequenceNumber)
      throws IOException {
    context
        .progress()
        .stage(
            "compact", files.stream().mapToLong(FileScanTask::length).sum(), Progress.Unit.BYTES);
    try (Scratch scratch = new Scratch(context.resources())) {
      ExternalSorter sorter =
          scratch.sorter("rows", context.share(Share.COMPACTED_ROWS), context.threads());
      Iterator<Integer> numbers = IntStream.range(0, files.size()).iterator();
      Workers.Shared<Integer> shared = new Workers.Shared<>(numbers);
      Workers.run(
          "read",
          context.threads(),
          () -> {
            try (ExternalSorter.EntryWriter out = sorter.newWriter()) {
              RowOrder keys = new RowOrder(name, schema, table.spec(), order);
              for (Integer number = shared.next(); number != null; number = shared.next()) {
                copy(files.get(number), number, keys, out);
                context.progress().advance(files.get(number).length());
              }
            }
          });
      Destination destination =
          Destination.of(
              Destination.Portion.unkeyed(name, rows.get(), bytes.get()),
              table,
              schema,
              table.spec(),
              order,
              names);
      destination.orderIsExact().set(sorted.get());
      Outcomes outcomes =
          new Outcomes(
              scratch.sorter(
                  "outcomes", context.share(Share.COMPACTED_OUTCOMES), context.threads()));
      // A piece must fill several files, or it would leave what the next compaction takes up again.
      context
          .fileStage(List.of(destination), largestRow.get())
          .inPiecesOf(16 * destination.fileBytes())
          .run(new PartitionedRows(sorter), outcomes);
      outcomes.sort();
      AddedFiles written;
      try (ManifestSpool manifests =
          new ManifestSpool(table, table.spec(), names, sequenceNumber)) {
        outcomes.forEachFile(destination, manifests::add);
        written = manifests.finish();
      }
      if (written.rows() != rows.get()) {
        throw new SluiceException(
            ErrorCode.CHECKSUM_MISMATCH,
            "The compacted files of "
                + name
                + " do not have all of the rows that were read. Nothing was committed.");
      }
      return written;
    }
  }

  private void copy(FileScanTask file, int number, RowOrder keys, ExternalSorter.EntryWriter out)
      throws IOException {
    TableReader reader = new TableReader(table);
    PositionedRows.Wanted live = reader.live(file);
    Buffer row = new Buffer(0);
    Buffer place = new Buffer(0);
    Buffer key = new Buffer(0);
    // Lineage takes Iceberg's slower reader, so it is read apart from the values.
    try (FileRows lineages =
        lineage.isEmpty() ? null : reader.rows(file, new Schema(lineage), live)) {
      reader
          .rows(file, table.schema(), live)
          .drain(
              (cells, position) -> {
                row.clear();
                cells.addCells(row);
                if (lineages != null && lineages.next()) {
                  lineages.cells().addCells(row);
                }
                place.clear();
                Places.add(place, number, position);
                add(keys, place, row, key, out);
              });
    }
  }

  private void add(
      RowOrder keys, Buffer place, Buffer row, Buffer key, ExternalSorter.EntryWriter out)
      throws IOException {
    key.clear();
    TableNumbers.add(key, 0);
    if (!keys.add(row, place, key)) {
      sorted.set(false);
    }
    out.put(key.array(), 0, key.size(), row.array(), 0, row.size());
    rows.incrementAndGet();
    bytes.addAndGet(key.size() + row.size());
    if (row.size() > largestRow.get()) {
      largestRow.accumulateAndGet(row.size(), Math::max);
    }
  }
}
