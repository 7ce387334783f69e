package dev.sluice.load.internal.duplicates;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.load.internal.history.RowPlace;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types.NestedField;

/** Knows the rows of a table by their data files. */
public record LakeRowNames(List<OpenInput> inputs, ExistingRows existing, TablePlan plan)
    implements RowNames {
  @Override
  public RowPlace place(long id) throws IOException {
    if (!RowIds.isInput(id)) {
      return new RowPlace(existing.location(RowIds.file(id)), RowIds.line(id), true, false);
    }
    return RowNames.ofInput(inputs, id);
  }

  @Override
  public Map<String, String> key(Losers.Loss loss) {
    Buffer key = loss.key();
    Map<String, String> values = new LinkedHashMap<>();
    int cell = 1;
    for (int id : plan.keys().all().get(loss.keyNumber())) {
      NestedField column = plan.schema().findField(id);
      values.put(column.name(), ValueText.ofCell(column.type(), key.array(), cell));
      cell = Cells.end(key.array(), cell);
    }
    return values;
  }
}
