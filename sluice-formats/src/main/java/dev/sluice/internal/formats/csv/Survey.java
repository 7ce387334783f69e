package dev.sluice.internal.formats.csv;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.formats.Conventions;
import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** One look at the input, or at a sample, that settles how it is written and what types it has. */
final class Survey {
  private static final int MOST_REMARKS = 5;
  private static final int SAMPLE_FIELDS = 50_000;
  private static final int SAMPLE_SPLIT = 16 << 10;
  private static final long SAMPLE_BYTES = 4 << 20;

  /** How many columns of files are held in memory at once, for each thread. */
  private static final int COLUMNS_AT_ONCE = 4000;

  private final List<CsvInput> inputs;
  private final ReadContext context;
  private final Function<CsvInput, List<String>> names;
  private final Function<String, Kind> kinds;
  private final Map<String, ColumnGuess> guesses = new LinkedHashMap<>();

  /** Thousands of files usually have one notation, which need not be held thousands of times. */
  private final Map<Notation, Notation> distinct = new HashMap<>();

  private Nulls nulls = Nulls.named(List.of());
  private boolean whole = true;
  private long sampledFields;
  private long sampledBytes;

  /** The functions give the columns that a file's fields are for, and what a column holds. */
  Survey(
      List<CsvInput> inputs,
      ReadContext context,
      Function<CsvInput, List<String>> names,
      Function<String, Kind> kinds) {
    this.inputs = inputs;
    this.context = context;
    this.names = names;
    this.kinds = kinds;
  }

  /** Sees every row also if a sample leaves something in doubt. Refuses what is still in doubt. */
  Survey run(Format.Effort effort) throws IOException {
    if (effort == Format.Effort.SAMPLE) {

      for (CsvInput input : inputs) {
        FileEvidence file = newEvidence(input);
        whole &= input.look(SAMPLE_SPLIT, split -> addToSample(file, split));
        settle(file);
      }
    } else {
      readEverything();
    }
    nulls = findNulls();
    Optional<String> doubt = doubt();
    // A column with only words for NULL so far may yet show that they are that.
    if (!whole
        && (doubt.isPresent()
            || columns()
                .anyMatch(column -> column.hasOnlyNullWords() && !column.isUnseen(nulls)))) {
      return new Survey(inputs, context, names, kinds).run(Format.Effort.EVERYTHING);
    } else if (doubt.isPresent()) {
      throw new SluiceException(ErrorCode.BAD_INPUT, doubt.get() + " Nothing was loaded.");
    }
    inputs.forEach(input -> input.settle(nulls));
    return this;
  }

  /**
   * A sample has at least a split of each file. It does not depend on the threads or the memory.
   */
  private boolean addToSample(FileEvidence file, Split split) {
    boolean isFirst = split.firstLine() == file.input.skippedLines() + 1;
    if (!isFirst && (sampledFields > SAMPLE_FIELDS || sampledBytes > SAMPLE_BYTES)) {
      return false;
    }
    sampledFields += file.see(split) * file.columns.size();
    sampledBytes += CsvBlocks.csv(split).text().size();
    return true;
  }

  private void readEverything() throws IOException {
    int widest = inputs.stream().mapToInt(input -> input.names().size()).max().orElse(0);
    int step = Math.max(1, COLUMNS_AT_ONCE / (widest + 1));
    for (int from = 0; from < inputs.size(); from += step) {
      List<CsvInput> some = inputs.subList(from, Math.min(inputs.size(), from + step));
      List<Observer> observers =
          new InputReader<>(some, context.memory(), context.progress())
              .gather("survey", Observer::new);
      for (CsvInput input : some) {
        settle(
            observers.stream()
                .flatMap(observer -> Stream.ofNullable(observer.files.get(input)))
                .reduce(newEvidence(input), FileEvidence::merge));
      }
    }
  }

  private final class Observer implements InputReader.Handler<CsvInput> {
    final Map<CsvInput, FileEvidence> files = new HashMap<>();

    @Override
    public void handle(CsvInput input, Split split) {
      files.computeIfAbsent(input, Survey.this::newEvidence).see(split);
    }
  }

  private FileEvidence newEvidence(CsvInput input) {
    return new FileEvidence(input, names.apply(input).stream().map(kinds).toList());
  }

  private void settle(FileEvidence file) {
    Notation notation =
        new NotationFinder(file).settle(names.apply(file.input).stream().map(this::guess).toList());
    file.input.settle(distinct.computeIfAbsent(notation, same -> same));
  }

  private ColumnGuess guess(String name) {
    return guesses.computeIfAbsent(
        ColumnNames.fold(name),
        folded ->
            new ColumnGuess(
                name, kinds.apply(name), context.uses().isInKey(name), inputs.get(0).newGuess()));
  }

  private Stream<ColumnGuess> columns() {
    return guesses.values().stream();
  }

  private Nulls findNulls() {
    if (!inputs.get(0).hasOpenNulls()) {
      return inputs.get(0).namedNulls();
    }
    List<ColumnGuess> typed = columns().filter(ColumnGuess::isTyped).toList();
    return new Nulls(
        union(
            context.conventions().foundNulls(),
            typed.stream()
                .flatMap(
                    column ->
                        Stream.concat(
                            column.nullWords.keySet().stream(), column.quotedNullWords.stream()))),
        false,
        typed.stream().anyMatch(column -> !column.quotedNullWords.isEmpty()),
        context.conventions().keptAsText());
  }

  private static <T extends Comparable<T>> List<T> union(List<T> known, Stream<T> more) {
    return Stream.concat(known.stream(), more).distinct().sorted().toList();
  }

  private Optional<String> doubt() {
    boolean decimalCommas = columns().anyMatch(column -> column.marks.contains(Mark.COMMA));
    return columns()
        .flatMap(
            column ->
                column.doubt(nulls, decimalCommas).map(open -> open.message(column.name)).stream())
        .findFirst();
  }

  /** Whether it saw every row. */
  boolean isWhole() {
    return whole;
  }

  FoundColumn found(String name) {
    ColumnGuess column = guess(name);
    return new FoundColumn(
        name,
        column.type(),
        column.isUnseen(nulls) ? FoundColumn.Basis.UNSEEN : FoundColumn.Basis.GUESSED);
  }

  List<String> remarks() {
    return columns()
        .flatMap(column -> column.remark(nulls).map(remark -> remark.message(column.name)).stream())
        .limit(MOST_REMARKS)
        .toList();
  }

  /** What the table is to remember, with what it did before. */
  Conventions conventions() {
    Conventions earlier = context.conventions();
    List<String> named = context.csv().nulls();
    return new Conventions(
        Conventions.FORMAT,
        named != null ? named : earlier.namedNulls(),
        nulls.named() ? earlier.foundNulls() : nulls.words(),
        union(
            earlier.keptAsText(),
            columns()
                .flatMap(
                    column ->
                        column.keptAsText(nulls).stream().filter(column.nullWords::containsKey))),
        union(earlier.marks(), columns().flatMap(column -> column.marks.stream())),
        union(earlier.dateOrders(), columns().flatMap(column -> column.dateOrders.stream())));
  }
}
