package dev.sluice.internal.formats.csv;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.csv.CsvGuesses;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Guesses the types of a new table's columns from the text of their values. */
final class CsvInference {
  private static final int MOST_REMARKS = 5;

  private final List<CsvInput> inputs;
  private final ColumnNames columns;
  private final ReadContext context;
  private final ColumnUses uses;
  private final boolean[] declared;
  private final Set<String> remarked = new HashSet<>();

  CsvInference(List<CsvInput> inputs, ColumnNames columns, ReadContext context) {
    this.inputs = inputs;
    this.columns = columns;
    this.context = context;
    this.uses = context.uses();
    this.declared = new boolean[columns.names().size()];
    for (int column = 0; column < declared.length; column++) {
      declared[column] = uses.isDeclared(columns.names().get(column));
    }
  }

  Guesses fromSample() throws IOException {
    Observer sample = new Observer();
    return sample.guesses(CsvSample.read(inputs, sample));
  }

  Guesses fromEverything() throws IOException {
    List<Observer> observers =
        new InputReader<>(inputs, context.memory(), context.progress())
            .gather("infer", Observer::new);
    Observer all = new Observer();
    observers.forEach(all::merge);
    return all.guesses(true);
  }

  private final class Observer implements InputReader.Handler<CsvInput> {
    private final List<ColumnGuess> guesses =
        columns.names().stream()
            .map(
                name ->
                    new ColumnGuess(name, uses, context.settings().reading().timeZone() != null))
            .toList();
    private final FieldText value = new FieldText();

    @Override
    public void handle(CsvInput input, Split block) {
      int[] targets = input.layout().names().stream().mapToInt(columns::find).toArray();
      List<Respelling> respellings =
          input.notation().columns().stream()
              .map(column -> new Respelling(column, input.choices()))
              .toList();
      CsvRecords records = input.newRecords();
      records.reset(CsvBlocks.csv(block));
      while (input.nextRow(records)) {
        for (int field = 0; field < targets.length && input.isWellFormed(records); field++) {
          if (!declared[targets[field]]) {
            guesses.get(targets[field]).see(input, records, field, value, respellings.get(field));
          }
        }
      }
    }

    void merge(Observer other) {
      for (int column = 0; column < guesses.size(); column++) {
        guesses.get(column).merge(other.guesses.get(column));
      }
    }

    Guesses guesses(boolean complete) {
      List<FoundColumn> found = IntStream.range(0, guesses.size()).mapToObj(this::column).toList();
      if (context.settings().formats().csv().header() == null) {
        CsvGuesses.checkHeaderIsNoRow(
            inputs.get(0).name(),
            columns.names(),
            found.stream().map(FoundColumn::type).toList(),
            columns.toString(),
            LayoutFinder.NO_HEADER_CURE);
      }
      IntStream.range(0, guesses.size())
          .mapToObj(column -> guesses.get(column).remark(columns.names().get(column)))
          .flatMap(Optional::stream)
          .limit(MOST_REMARKS)
          .filter(remarked::add)
          .forEach(context.progress()::note);
      return new Guesses(found, complete);
    }

    private FoundColumn column(int column) {
      return new FoundColumn(
          columns.names().get(column),
          guesses.get(column).type(),
          guesses.get(column).isEmpty() && !declared[column]
              ? FoundColumn.Basis.UNSEEN
              : FoundColumn.Basis.GUESSED);
    }
  }
}
