package dev.sluice.load.internal;

import dev.sluice.internal.formats.Conventions;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.open.OpenInputs;
import dev.sluice.load.LoadResult;
import dev.sluice.load.internal.history.LoadRecord;
import dev.sluice.load.internal.history.Loads;
import dev.sluice.load.internal.history.NewInputs;
import dev.sluice.load.internal.stage.Staged;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A load's inputs once they are parsed: the rows that were staged, and the plan they follow. */
public record ParsedInput(
    OpenInputs inputs, TablePlan plan, Staged staged, Conventions conventions) {
  /** See {@link NewInputs#refuseCopies}. */
  public void refuseCopies(Loads history) throws IOException {
    NewInputs.refuseCopies(inputs.files(), staged.digests(), staged.rowsRead(), history);
  }

  /** What the table's history keeps of this load, as of now. */
  public LoadRecord toRecord(String loadId, @Nullable String conflicts) {
    return new LoadRecord(
        loadId,
        Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
        inputs.all().stream().map(this::recorded).toList(),
        conflicts);
  }

  private LoadRecord.File recorded(OpenInput file) {
    return new LoadRecord.File(
        file.input().recordedPath(),
        file.input().bytes(),
        staged.digests().get(file.number()),
        staged.rowsRead().get(file.number()));
  }

  public List<LoadResult.Dialect> dialects() {
    return FoundDialect.of(inputs);
  }
}
