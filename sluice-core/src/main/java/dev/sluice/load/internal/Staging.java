package dev.sluice.load.internal;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.load.internal.input.CsvInput;
import dev.sluice.load.internal.input.Input;
import dev.sluice.load.internal.input.NewColumns;
import dev.sluice.load.internal.input.TypeInference;
import dev.sluice.load.internal.plan.TablePlan;
import dev.sluice.load.internal.stage.ParseStage;
import dev.sluice.load.internal.stage.Staged;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Gets a load's rows staged: from the checkpoint if the input is unchanged, or else by parsing. */
final class Staging {
  static final String FOLDER = "parsed";

  private final LoadContext context;
  private final List<CsvInput> inputs;
  private final String request;
  private final @Nullable TablePlan existing;

  /** The plan that the rows follow, and the checkpoint that describes them. */
  record Result(TablePlan plan, Checkpoint checkpoint, boolean reused) {}

  /** The plan is that of the existing table, if there is one. */
  Staging(
      LoadContext context, List<CsvInput> inputs, String request, @Nullable TablePlan existing) {
    this.context = context;
    this.inputs = inputs;
    this.request = request;
    this.existing = existing;
  }

  Result run() throws IOException {
    Checkpoint earlier = context.area().checkpoint();
    if (earlier != null
        && earlier.request().equals(request)
        && earlier.staged().digests().equals(currentDigests())) {
      return new Result(existing != null ? existing : planned(earlier), earlier, true);
    }
    context.area().clear();
    if (existing != null) {
      return parse(existing, null);
    }
    ColumnNames columns = NewColumns.of(inputs, context.progress());
    TypeInference inference =
        new TypeInference(inputs, columns, context.settings(), context.memory());
    TypeInference.Guesses guesses = inference.fromSample(context.progress());
    try {
      return parse(newTable(columns, guesses.types()), guesses.complete() ? null : guesses);
    } catch (ParseStage.WrongGuess wrong) {
      context
          .progress()
          .note(
              wrong.getMessage()
                  + ". Starting again with types that fit every row; --schema would save this.");
      return parse(newTable(columns, inference.fromEverything(context.progress()).types()), null);
    }
  }

  private List<String> currentDigests() throws IOException {
    return Input.digests(
        inputs.stream().map(CsvInput::input).toList(),
        context.memory().threads(),
        context.progress());
  }

  /** The new table that an earlier run planned. */
  private TablePlan planned(Checkpoint earlier) {
    Schema schema = SchemaParser.fromJson(earlier.schema());
    return newTable(
        ColumnNames.of(schema), schema.columns().stream().map(NestedField::type).toList());
  }

  private TablePlan newTable(ColumnNames columns, List<Type> guesses) {
    return TablePlan.forNewTable(context.settings().shape(), columns, guesses);
  }

  private Result parse(TablePlan plan, TypeInference.@Nullable Guesses provisional)
      throws IOException {
    Staged staged;
    try (Sorters sorters = context.freshSorters(FOLDER)) {
      staged =
          new ParseStage(
                  inputs,
                  plan,
                  provisional,
                  context.settings(),
                  context.memory(),
                  context.progress())
              .run(sorters);
      context.noteMerges("parse", sorters);
    }
    return new Result(
        plan, context.area().save(Checkpoint.afterParsing(request, plan.schema(), staged)), false);
  }
}
