package dev.sluice.load.internal;

import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.RowRules;
import dev.sluice.internal.formats.definition.DefinedRules;
import dev.sluice.internal.formats.dump.DumpTable;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.load.LoadResult;
import dev.sluice.load.internal.history.NewInputs;
import dev.sluice.load.internal.plan.LoadSettings;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** What is to be loaded into one table. */
public record TableInput(
    LoadSettings settings,
    List<Input> inputs,
    List<LoadResult.Skipped> skipped,
    @Nullable DumpTable dump) {
  /** All that is left out: the arguments that were skipped, then the files loaded earlier. */
  public List<LoadResult.Skipped> skippedWith(NewInputs selected) {
    return Stream.concat(skipped.stream(), selected.skipped().stream()).toList();
  }

  /** The properties that the table is to have once this input is in it. */
  public Map<String, String> toRemember(Table table) {
    return LakeTargets.toRemember(this, table);
  }

  public @Nullable SqlTable definition() {
    return dump == null ? null : dump.definition();
  }

  /** The rules of the dump's definition. Only a new table's rows can be numbered. */
  public RowRules.Source rules(boolean newTable) {
    SqlTable definition = definition();
    return definition == null
        ? RowRules.Source.NONE
        : DefinedRules.of(
            definition,
            new DefinedRules.Terms(
                newTable ? definition.firstNumber() : 0,
                ZonedDateTime.now(
                    Objects.requireNonNullElse(settings.reading().timeZone(), ZoneOffset.UTC)),
                false));
  }
}
