package dev.sluice.load.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.dump.DumpTable;
import dev.sluice.internal.formats.dump.LakeLimits;
import dev.sluice.lake.Lake;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.history.LoadHistory;
import dev.sluice.load.internal.history.LoadStore;
import dev.sluice.load.internal.history.NewInputs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;

/** The tables of a lake that a load is about to fill, as they are before it begins. */
final class LakeTargets implements LakeLimits.Targets {
  /** Names the key columns that a first load compared exactly without being told to. */
  private static final String COLLATED_KEYS = "sluice.collated-keys";

  private final Lake lake;
  private final Function<DumpTable, TableInput> inputs;
  private final ReadContext context;

  LakeTargets(Lake lake, Function<DumpTable, TableInput> inputs, ReadContext context) {
    this.lake = lake;
    this.inputs = inputs;
    this.context = context;
  }

  /** What the table is to remember of its keys' collations, once the input is in it. */
  static Map<String, String> toRemember(TableInput input, Table table) {
    if (input.settings().formats().dumps().keysAsBytes()) {
      return table.properties().containsKey(COLLATED_KEYS) ? Map.of(COLLATED_KEYS, "") : Map.of();
    }
    List<String> collated = input.dump() == null ? List.of() : input.dump().collatedKeys();
    return collated.isEmpty() ? Map.of() : Map.of(COLLATED_KEYS, String.join(", ", collated));
  }

  /** Refuses to add rows that the server of an earlier dump might have taken for duplicates. */
  void checkRemembered(TableInput input) throws IOException {
    Table table = find(input).orElse(null);
    String collated = table == null ? "" : table.properties().getOrDefault(COLLATED_KEYS, "");
    if (!collated.isEmpty()
        && !input.settings().formats().dumps().keysAsBytes()
        && lacksInput(input)) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          "%s came from a dump, and Sluice cannot reproduce the collation of these key columns: %s. To compare them exactly from now on, so that a and A differ, say --collation binary. Nothing was loaded."
              .formatted(input.settings().table(), ValueText.printable(collated)));
    }
  }

  private Optional<Table> find(TableInput input) {
    return lake.find(input.settings().table());
  }

  @Override
  public boolean exists(DumpTable table) {
    return find(inputs.apply(table)).isPresent();
  }

  @Override
  public boolean hasRows(DumpTable table) {
    return find(inputs.apply(table))
        .map(Table::currentSnapshot)
        .filter(snapshot -> !"0".equals(snapshot.summary().get(SnapshotSummary.TOTAL_RECORDS_PROP)))
        .isPresent();
  }

  @Override
  public boolean lacksInput(DumpTable table) throws IOException {
    return lacksInput(inputs.apply(table));
  }

  private boolean lacksInput(TableInput input) throws IOException {
    Table table = find(input).orElse(null);
    if (table == null || input.settings().rules().force()) {
      return true;
    }
    LoadHistory history = LoadHistory.of(new LoadStore(lake, input.settings().table(), table));
    return !NewInputs.select(
            input.inputs(),
            history.trusted(),
            true,
            OnDuplicate.REPLACE,
            context.memory().threads(),
            context.progress())
        .toLoad()
        .isEmpty();
  }
}
