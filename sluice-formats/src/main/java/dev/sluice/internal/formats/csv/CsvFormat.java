package dev.sluice.internal.formats.csv;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.NewColumns;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.TablePlan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** CSV and TSV. */
public final class CsvFormat implements Format {
  private final ReadContext context;
  private final List<CsvInput> inputs = new ArrayList<>();

  /** Thousands of files usually have one header, which need not be held thousands of times. */
  private final Map<CsvLayout, CsvLayout> distinct = new HashMap<>();

  private @Nullable CsvInference inference;

  public CsvFormat(ReadContext context) {
    this.context = context;
  }

  @Override
  public OpenInput open(int number, Input input) throws IOException {
    LayoutFinder start = new LayoutFinder(input, context);
    inputs.add(
        new CsvInput(
            number, input, distinct.computeIfAbsent(start.find(), same -> same), start, context));
    return inputs.get(inputs.size() - 1);
  }

  @Override
  public Guesses guess(Effort effort) throws IOException {
    if (inference == null) {
      List<NewColumns.Listing> headers =
          inputs.stream()
              .map(
                  input ->
                      new NewColumns.Listing(
                          input.name(),
                          input.place(Math.max(1, input.layout().headerLine())),
                          input.layout().names()))
              .toList();
      inference = new CsvInference(inputs, NewColumns.of(headers, context.progress()), context);
    }
    ColumnUses uses = context.uses();
    Function<String, Integer> wanted =
        name ->
            uses.declaredType(name)
                .map(ColumnEvidence::readingsOf)
                .orElse(uses.isPartitionedByTime(name) ? ColumnEvidence.DATE : ColumnEvidence.ANY);
    boolean sawAll =
        new Survey(inputs, context, input -> input.layout().names().stream().map(wanted).toList())
            .run(effort);
    // What is ambiguous matters by a column's type, so that must not rest on a sample.
    boolean ambiguous = sawAll && inputs.stream().anyMatch(input -> input.notation().isAmbiguous());
    return effort == Effort.SAMPLE && !ambiguous
        ? inference.fromSample()
        : inference.fromEverything();
  }

  @Override
  public boolean study(TablePlan table, Effort effort) throws IOException {
    ColumnNames names = ColumnNames.of(table.schema());
    return new Survey(
            inputs,
            context,
            input ->
                input.namesIn(names.names()).stream()
                    .map(names::find)
                    .map(
                        column ->
                            column < 0
                                ? 0
                                : ColumnEvidence.readingsOf(
                                    table.schema().columns().get(column).type()))
                    .toList())
        .run(effort);
  }
}
