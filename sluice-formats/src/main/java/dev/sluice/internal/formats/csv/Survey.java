package dev.sluice.internal.formats.csv;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.io.Buffer;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the input, or a sample, to settle each file's {@link Notation}. */
final class Survey {
  private final List<CsvInput> inputs;
  private final ReadContext context;
  private final Function<CsvInput, List<Integer>> wanted;
  private final Map<CsvInput, List<ColumnEvidence>> evidence = new HashMap<>();

  /** Thousands of files usually have one notation, which need not be held thousands of times. */
  private final Map<Notation, Notation> distinct = new HashMap<>();

  // By the folded names of columns.
  private final Set<String> withDecimalCommas = new HashSet<>();
  private final Set<String> typed = new HashSet<>();

  private final Map<CsvInput, List<ColumnEvidence>> open = new HashMap<>();
  private boolean doubtful;

  /** The function gives the readings that the type of each of a file's columns has. */
  Survey(List<CsvInput> inputs, ReadContext context, Function<CsvInput, List<Integer>> wanted) {
    this.inputs = inputs;
    this.context = context;
    this.wanted = wanted;
  }

  /** Returns whether it saw every row, as it does when a sample would leave something in doubt. */
  boolean run(Format.Effort effort) throws IOException {
    boolean whole = effort == Format.Effort.SAMPLE && CsvSample.read(inputs, new Observer(true));
    review();
    if (effort == Format.Effort.SAMPLE && (whole || !doubtful)) {
      return whole;
    }
    if (!whole) {
      new InputReader<>(inputs, context.memory(), context.progress())
          .read("survey", () -> new Observer(false));
      typed.clear();
      withDecimalCommas.clear();
      evidence.forEach(this::settle);
      review();
      evidence.clear();
    }
    return true;
  }

  private void settle(CsvInput input, List<ColumnEvidence> columns) {
    Function<ColumnEvidence, String> name =
        column -> ColumnNames.fold(input.layout().names().get(columns.indexOf(column)));
    NotationFinder finder =
        new NotationFinder(
            columns,
            input.choices(),
            input.layout().syntax(),
            new NotationFinder.Elsewhere(
                column -> withDecimalCommas.contains(name.apply(column)),
                column -> typed.contains(name.apply(column))));
    Notation notation = distinct.computeIfAbsent(finder.find(), same -> same);
    input.settle(notation, finder.detected());
    for (int field = 0; field < columns.size(); field++) {
      ColumnEvidence column = columns.get(field);
      String folded = ColumnNames.fold(input.layout().names().get(field));
      if (column.isTyped()) {
        typed.add(folded);
      }
      if (column.readings(ColumnEvidence.NUMBER) == ColumnEvidence.COMMA) {
        withDecimalCommas.add(folded);
      }
      if (column.hasOnlyNullWords()
          || (column.hasLonePoints
              && notation.columns().get(field).mark() == Notation.Mark.PLAIN)) {
        open.put(input, columns);
      }
    }
    // A column with only words for NULL so far may yet show that they are that.
    doubtful |=
        notation.isAmbiguous() || columns.stream().anyMatch(ColumnEvidence::hasOnlyNullWords);
  }

  /** Settles again the files that those after them could say something about. */
  private void review() {
    Map.copyOf(open).forEach(this::settle);
    open.clear();
  }

  private synchronized void merge(CsvInput input, List<ColumnEvidence> columns) {
    List<ColumnEvidence> known = evidence.putIfAbsent(input, columns);
    for (int field = 0; known != null && field < known.size(); field++) {
      known.get(field).merge(columns.get(field));
    }
  }

  private final class Observer implements InputReader.Handler<CsvInput> {
    private final boolean alone;
    private final FieldText value = new FieldText();
    private final Buffer scratch = new Buffer(0);
    private @Nullable CsvInput current;
    private List<ColumnEvidence> columns = List.of();

    /** One that is alone sees all there is to see of a file, and so can settle it at once. */
    Observer(boolean alone) {
      this.alone = alone;
    }

    @Override
    public void handle(CsvInput input, Split block) {
      if (!input.equals(current)) {
        close();
        current = input;
        columns = wanted.apply(input).stream().map(ColumnEvidence::new).toList();
      }
      CsvBlock csv = CsvBlocks.csv(block);
      CsvRecords records = input.newRecords();
      records.reset(csv);
      NullWords given =
          NullWords.given(Objects.requireNonNullElse(input.choices().nulls(), List.of()));
      while (input.nextRow(records)) {
        for (int field = 0; field < columns.size() && input.isWellFormed(records); field++) {
          value.read(records, field);
          if (!value.isEmpty() && given.find(value.text, value.from, value.to) == null) {
            columns.get(field).see(value, records.isQuoted(field), records.line(), scratch);
          }
        }
      }
    }

    @Override
    public void close() {
      if (current != null && alone) {
        settle(current, columns);
      } else if (current != null) {
        merge(current, columns);
      }
    }
  }
}
