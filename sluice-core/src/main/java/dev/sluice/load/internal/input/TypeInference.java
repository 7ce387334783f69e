package dev.sluice.load.internal.input;

import dev.sluice.Progress;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.columns.PartitionText;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvGuesses;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.load.internal.plan.LoadMemory;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.plan.TablePlan;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;

/**
 * Guesses the types of a new table's columns: first from a sample, and from all of the input if a
 * later value does not fit. Neither depends on the threads or the memory.
 */
public final class TypeInference {
  private static final int SAMPLE_FIELDS = 50_000;
  private static final int SAMPLE_BLOCK = 16 << 10;
  private static final long SAMPLE_BYTES = 4 << 20;

  private final List<CsvInput> inputs;
  private final ColumnNames columns;
  private final LoadMemory memory;
  private final boolean zoned;
  private final boolean semicolons;
  private final Set<Integer> declared;
  private final Set<Integer> inKeys = new HashSet<>();

  /**
   * Columns partitioned by time. Other text there is a bad row: as a string it could not be stored.
   */
  private final Set<Integer> timesOnly;

  /**
   * The guessed types, by position.
   *
   * @param unseen the columns for which no value was seen, so that the guess rests on nothing
   * @param complete whether every row was seen
   */
  public record Guesses(List<Type> types, Set<Integer> unseen, boolean complete) {}

  public TypeInference(
      List<CsvInput> inputs, ColumnNames columns, LoadSettings settings, LoadMemory memory) {
    LoadSettings.Shape shape = settings.shape();
    this.inputs = inputs;
    this.columns = columns;
    this.memory = memory;
    this.zoned = settings.reading().timeZone() != null;
    this.semicolons = inputs.stream().anyMatch(input -> input.header().delimiter() == ';');
    this.declared = TablePlan.declared(shape, columns).keySet();
    this.timesOnly =
        shape.partitionBy().stream()
            .filter(PartitionText.Field::needsTime)
            .map(field -> columns.require(field.column(), "--partition-by"))
            .collect(Collectors.toSet());
    shape.key().forEach(name -> inKeys.add(columns.require(name, "--key")));
    shape.uniqueKeys().stream()
        .flatMap(List::stream)
        .forEach(name -> inKeys.add(columns.require(name, "--unique")));
  }

  public Guesses fromSample(Progress progress) throws IOException {
    Observer sample = new Observer();
    Buffer small = new Buffer(SAMPLE_BLOCK);
    long bytes = 0;
    for (CsvInput input : inputs) {
      try (TextFile text = input.input().open(count -> {})) {
        CsvSplitter splitter =
            new CsvSplitter(text, input.name(), input.header().delimiter(), memory.rowLimit());
        CsvBlock block;
        while ((block = splitter.next(SAMPLE_BLOCK, small, () -> new Buffer(SAMPLE_BLOCK)))
            != null) {
          sample.see(input, block);
          bytes += block.text().size();
          if (sample.fieldsSeen > SAMPLE_FIELDS || bytes > SAMPLE_BYTES) {
            Guesses guesses = sample.guesses(false);
            return Collections.disjoint(guesses.unseen(), timesOnly)
                ? guesses
                : fromEverything(progress);
          }
        }
      }
    }
    return sample.guesses(true);
  }

  public Guesses fromEverything(Progress progress) throws IOException {
    Observer all = new Observer();
    new InputReader(inputs, memory, progress)
        .read(
            "infer",
            () -> {
              Observer own = new Observer();
              return new InputReader.Handler() {
                @Override
                public void handle(CsvInput input, CsvBlock block) {
                  own.see(input, block);
                }

                @Override
                public void close() {
                  all.merge(own);
                }
              };
            });
    return all.guesses(true);
  }

  private final class Observer {
    private final TypeGuess[] guesses =
        Stream.generate(() -> zoned ? TypeGuess.zoned() : new TypeGuess())
            .limit(columns.names().size())
            .toArray(TypeGuess[]::new);
    private long fieldsSeen;

    void see(CsvInput input, CsvBlock block) {
      int[] fields = input.fieldsOf(columns);
      declared.forEach(column -> fields[column] = -1);
      boolean[] times = new boolean[fields.length];
      timesOnly.forEach(column -> times[column] = true);
      CsvRecords records = input.newRecords();
      records.reset(block);
      while (input.nextRow(records)) {
        fieldsSeen += records.fieldCount();
        if (records.fieldCount() != input.header().names().size()
            || records.malformedField() >= 0) {
          continue;
        }
        for (int column = 0; column < fields.length; column++) {
          if (fields[column] >= 0) {
            CsvGuesses.see(guesses[column], times[column], records, fields[column]);
          }
        }
      }
    }

    synchronized void merge(Observer other) {
      for (int column = 0; column < guesses.length; column++) {
        guesses[column].merge(other.guesses[column]);
      }
    }

    Guesses guesses(boolean complete) {
      Set<Integer> unseen =
          IntStream.range(0, guesses.length)
              .filter(column -> guesses[column].isEmpty() && !declared.contains(column))
              .boxed()
              .collect(Collectors.toSet());
      List<Type> types = IntStream.range(0, guesses.length).mapToObj(this::type).toList();
      CsvGuesses.checkHeaderIsNoRow(
          inputs.get(0).name(), columns.names(), types, columns.toString());
      return new Guesses(types, unseen, complete);
    }

    private Type type(int column) {
      return CsvGuesses.type(guesses[column], inKeys.contains(column), semicolons);
    }
  }
}
