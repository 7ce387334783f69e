package dev.sluice.load.internal.lake;

import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.open.OpenInputs;
import dev.sluice.load.internal.ParsedInput;
import dev.sluice.load.internal.Parsing;
import dev.sluice.load.internal.plan.TablePlanner;
import dev.sluice.load.internal.stage.Staged;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.SchemaParser;
import org.jspecify.annotations.Nullable;

/** Gets a load's rows staged: from the checkpoint if the input is unchanged, or else by parsing. */
final class Staging {
  private final LoadContext context;
  private final OpenInputs inputs;
  private final String request;
  private final @Nullable TablePlan existing;

  /** The rows, and the checkpoint that describes them. */
  record Result(ParsedInput parsed, Checkpoint checkpoint, boolean reused) {}

  /** The plan is that of the existing table, if there is one. */
  Staging(LoadContext context, OpenInputs inputs, String request, @Nullable TablePlan existing) {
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
      TablePlan plan = existing != null ? existing : planned(earlier);
      return new Result(
          new ParsedInput(
              inputs,
              plan,
              earlier.staged(),
              Objects.requireNonNullElse(earlier.conventions(), inputs.conventions())),
          earlier,
          true);
    }
    context.area().clear();
    ParsedInput parsed =
        new Parsing(inputs, context.settings(), context.area().folder(Staged.FOLDER))
            .runInLake(existing);
    return new Result(parsed, context.area().save(Checkpoint.afterParsing(request, parsed)), false);
  }

  private List<String> currentDigests() throws IOException {
    return Input.digests(inputs.files(), context.memory().threads(), context.progress());
  }

  /** The new table that an earlier run planned. */
  private TablePlan planned(Checkpoint earlier) {
    Set<Integer> inferred = Set.copyOf(earlier.inferredColumns());
    return TablePlanner.forNewTable(
        context.settings(),
        SchemaParser.fromJson(earlier.schema()).columns().stream()
            .map(
                column ->
                    new FoundColumn(
                        column.name(),
                        column.type(),
                        inferred.contains(column.fieldId())
                            ? FoundColumn.Basis.GUESSED
                            : FoundColumn.Basis.STATED,
                        column.isRequired()))
            .toList());
  }
}
