package dev.sluice.load.internal.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.PartitionEncoder;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.RowHash;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.text.ValueText;
import dev.sluice.load.internal.input.CsvInput;
import dev.sluice.load.internal.input.InputReader;
import dev.sluice.load.internal.input.TypeInference;
import dev.sluice.load.internal.plan.LoadMemory;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.plan.RowIds;
import dev.sluice.load.internal.plan.TablePlan;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.SorterOptions;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Parses all input once, into sorted segments of rows and sorted keys. */
public final class ParseStage {
  private static final int LONGEST_TEXT_KEPT = 256 << 10;

  private final List<CsvInput> inputs;
  private final TablePlan plan;
  private final LoadSettings settings;
  private final LoadMemory memory;
  private final TypeInference.@Nullable Guesses provisional;
  private final InputReader reader;

  // The threads' totals, guarded by this.
  private final KeyRanges keyRanges;
  private final AtomicLongArray rowsRead;
  private Checksum parsed = Checksum.EMPTY;
  private long bytes;
  private int largestRow;

  /** A value does not fit a type that was guessed from a sample. */
  public static final class WrongGuess extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private WrongGuess(String message) {
      super(message, null, false, false);
    }
  }

  /** The guesses are given if they are from a sample, and may still be withdrawn. */
  public ParseStage(
      List<CsvInput> inputs,
      TablePlan plan,
      TypeInference.@Nullable Guesses provisional,
      LoadSettings settings,
      LoadMemory memory,
      Progress progress) {
    this.inputs = inputs;
    this.plan = plan;
    this.provisional = provisional;
    this.settings = settings;
    this.memory = memory;
    this.reader = new InputReader(inputs, memory, progress);
    this.rowsRead = new AtomicLongArray(inputs.size());
    this.keyRanges = new KeyRanges(plan);
  }

  public Staged run(Sorters sorters) throws IOException {
    // A header that does not suit the table is refused before any row is read.
    inputs.forEach(this::parserFor);
    long buffers =
        memory.rowLimit().bytes()
            + memory.threads() * SegmentWriter.bytesNeeded(memory.blockSize());
    long forRejects = settings.reading().maxErrors() == 0 ? 0 : memory.percent(3);
    long free =
        memory.total()
            - InputReader.bytesNeeded(memory)
            - buffers
            - forRejects
            - 3 * SorterOptions.LEAST_PER_THREAD.bytes();
    long forKeys = plan.keys().all().isEmpty() ? 0 : Math.min(free * 2 / 5, memory.percent(30));
    DiskSorter rows =
        sorters.create(Staged.ROWS, Math.min(free - forKeys, memory.percent(50)), memory.threads());
    DiskSorter keys = sorters.create(Staged.KEYS, forKeys, memory.threads());
    DiskSorter rejects = sorters.create(Staged.REJECTED, forRejects, 1);
    long rejected;
    try (MemoryBudget.Reservation reserved = memory.reserve(buffers, "parsing rows");
        BadRows badRows = new BadRows(rejects.newWriter(), settings.reading().maxErrors())) {
      reader.read("parse", () -> new Worker(rows, keys, badRows));
      rejected = badRows.check(inputs);
    }
    rows.sort();
    keys.sort();
    rejects.sort();
    return new Staged(
        reader.digests(),
        IntStream.range(0, inputs.size()).mapToObj(rowsRead::get).toList(),
        parsed,
        rejected,
        bytes,
        largestRow,
        keyRanges.ranges());
  }

  private RowParser parserFor(CsvInput input) {
    return new RowParser(
        input,
        plan,
        provisional == null ? Set.of() : provisional.unseen(),
        settings.reading().timeZone());
  }

  private final class Worker implements InputReader.Handler {
    private final SegmentWriter segments;
    private final KeyEntries keys;
    private final BadRows badRows;
    private final PartitionEncoder partitions = new PartitionEncoder(plan.schema(), plan.spec());
    private final KeyRanges ranges = new KeyRanges(plan);
    private final Storage[] storage = Storage.of(plan.schema());
    private final boolean hashing = settings.rules().checksum();
    private final Buffer partition = new Buffer(32);
    private @Nullable RowParser lastParser;
    private long count;
    private long sum;

    Worker(DiskSorter rows, DiskSorter keySorter, BadRows badRows) {
      this.segments = new SegmentWriter(rows.newWriter(), memory.blockSize(), storage.length);
      this.keys =
          new KeyEntries(
              keySorter.newWriter(), plan.schema(), plan.keys(), settings.rules().onDuplicate());
      this.badRows = badRows;
    }

    @Override
    public void handle(CsvInput input, CsvBlock block) throws IOException {
      RowParser parser =
          lastParser != null && lastParser.input().number() == input.number()
              ? lastParser
              : parserFor(input);
      lastParser = parser;
      parser.reset(block);
      segments.startBlock(RowIds.ofInput(input.number(), block.firstLine()));
      boolean wanted = true;
      int read = 0;
      for (; wanted && input.nextRow(parser.records()); read++) {
        long id = RowIds.ofInput(input.number(), parser.records().line());
        RowParser.Fault fault = stage(parser, id);
        wanted = fault == null || reject(parser, id, fault);
      }
      segments.flush();
      rowsRead.addAndGet(input.number(), read);
    }

    /** Nothing of a row is written until all of it is known to be good. */
    private RowParser.@Nullable Fault stage(RowParser parser, long id) throws IOException {
      CsvRecords record = parser.records();
      int length = record.recordEnd() - record.recordStart();
      if (length > memory.rowLimit().bytes()) {
        throw memory.rowLimit().exceeded(parser.input().name(), record.line(), false);
      }
      Row row = segments.startRow(id, length + parser.growth());
      RowParser.Fault fault = parser.parse(row);
      if (fault != null) {
        return fault;
      }
      partition.clear();
      try {
        partitions.add(row, partition);
      } catch (PartitionEncoder.Overflow overflow) {
        return parser.unpartitionable(overflow);
      }
      if (!keys.encode(row) || partition.size() > KeyEntries.LONGEST) {
        return new RowParser.Fault(
            null,
            null,
            "a key or the partition value is longer than the limit of 16 KiB. Choose shorter"
                + " columns",
            false);
      }
      keys.write(id, partition);
      ranges.see(row);
      count++;
      if (hashing) {
        sum += RowHash.of(storage, row.data(), row.cell(0));
      }
      segments.endRow(partition);
      return null;
    }

    /** Returns whether later rows still matter. */
    private boolean reject(RowParser parser, long id, RowParser.Fault fault) throws IOException {
      CsvRecords record = parser.records();
      if (provisional != null && fault.guessedType()) {
        throw new WrongGuess(
            "%s, line %d, column %s: %s does not fit the type guessed from the first rows"
                .formatted(
                    parser.input().name(),
                    record.line(),
                    ValueText.quote(requireNonNull(fault.column())),
                    ValueText.quote(requireNonNull(fault.value()))));
      }
      int length = Math.min(record.recordEnd() - record.recordStart(), LONGEST_TEXT_KEPT);
      String text = new String(record.text(), record.recordStart(), length, UTF_8);
      OptionalLong tooMany =
          badRows.add(new BadRow(id, fault.column(), fault.value(), fault.reason(), text));
      tooMany.ifPresent(reader::stopAfter);
      return tooMany.isEmpty();
    }

    @Override
    public void close() throws IOException {
      try (segments;
          keys) {
        synchronized (ParseStage.this) {
          parsed = parsed.plus(new Checksum(count, sum));
          bytes += segments.bytes();
          largestRow = Math.max(largestRow, segments.largestRow());
          keyRanges.merge(ranges);
        }
      }
    }
  }
}
