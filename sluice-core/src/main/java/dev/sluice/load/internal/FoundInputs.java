package dev.sluice.load.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.RowRules;
import dev.sluice.internal.formats.definition.DefinedKeys;
import dev.sluice.internal.formats.dump.Dump;
import dev.sluice.internal.formats.dump.DumpTable;
import dev.sluice.internal.formats.dump.LakeLimits;
import dev.sluice.internal.formats.xlsx.Sheets;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.lake.Lake;
import dev.sluice.load.LoadResult;
import dev.sluice.load.internal.input.InputList;
import dev.sluice.load.internal.input.SkippedInput;
import dev.sluice.load.internal.plan.LoadSettings;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * A load's arguments, found and divided among the tables that they are for. Closing removes what
 * was spooled.
 */
public final class FoundInputs implements Closeable {
  private final Closer closer;
  private final LoadSettings settings;
  private final ReadContext context;
  private final InputList files;
  private final List<Input> inputs;
  private final @Nullable Dump dump;

  private FoundInputs(
      LoadSettings settings, boolean manyTables, Resources resources, Progress progress)
      throws IOException {
    this.settings = settings;
    LoadMemory memory = LoadMemory.of(resources, settings.reading().maxRowSize());
    this.context =
        new ReadContext(
            settings.forReading(),
            memory,
            resources.spillDirectory(),
            progress,
            RowRules.Source.NONE);
    boolean expectsDump = manyTables || !settings.formats().dumps().only().isEmpty();
    try (Closer undo = new Closer()) {
      this.files =
          undo.add(
              InputList.of(
                  settings, expectsDump, context.memory(), resources.spillDirectory(), progress));
      this.inputs =
          undo.add(new Sheets(context, settings.sheet())).inPlaceOfWorkbooks(files.inputs());
      this.dump = Dump.of(inputs, files::wasNamed, context).map(undo::add).orElse(null);
      if (dump == null && expectsDump) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "--namespace and --only are for SQL dumps, and no input is SQL. Name the table with"
                + " --table.");
      }
      this.closer = undo.transfer();
    }
  }

  public static FoundInputs forTable(LoadSettings settings, Resources resources, Progress progress)
      throws IOException {
    return new FoundInputs(settings, false, resources, progress);
  }

  public static FoundInputs forNamespace(
      LoadSettings settings, Resources resources, Progress progress) throws IOException {
    return new FoundInputs(settings, true, resources, progress);
  }

  private List<LoadResult.Skipped> skipped() {
    List<LoadResult.Skipped> skipped = new ArrayList<>(files.skipped());
    if (dump != null) {
      dump.skipped()
          .forEach(
              (file, why) ->
                  skipped.add(new SkippedInput(file, LoadResult.Skipped.Code.NO_TABLE, why)));
    }
    return skipped;
  }

  /** For a table whose keys and columns a dump has no say in. */
  public TableInput one() {
    DumpTable table = dump == null ? null : dump.tables(true).get(0);
    return new TableInput(settings, table == null ? inputs : table.inputs(), skipped(), table);
  }

  /** For one table of a lake. */
  public TableInput intoLake(Lake lake) throws IOException {
    TableInput input = one();
    DumpTable table = input.dump();
    return checked(lake, List.of(table == null ? input : of(table, settings.table(), skipped())))
        .get(0);
  }

  /** For each table of the dump, in the namespace of the settings. */
  public List<TableInput> intoNamespace(Lake lake) throws IOException {
    return checked(lake, each());
  }

  /** The same, whatever a lake can do. Files that are for no table count as the first's. */
  public List<TableInput> each() {
    List<DumpTable> tables = requireNonNull(dump).tables(false);
    return IntStream.range(0, tables.size())
        .mapToObj(
            at ->
                of(
                    tables.get(at),
                    TableIdentifier.of(settings.table().namespace(), tables.get(at).tableName()),
                    at == 0 ? skipped() : List.of()))
        .toList();
  }

  private List<TableInput> checked(Lake lake, List<TableInput> inputs) throws IOException {
    Map<DumpTable, TableInput> dumped = new LinkedHashMap<>();
    for (TableInput input : inputs) {
      if (input.dump() != null) {
        dumped.put(input.dump(), input);
      }
    }
    LakeTargets targets =
        new LakeTargets(lake, table -> requireNonNull(dumped.get(table)), context);
    LakeLimits.check(List.copyOf(dumped.keySet()), targets, context);
    for (TableInput input : inputs) {
      targets.checkRemembered(input);
    }
    return inputs;
  }

  private TableInput of(DumpTable table, TableIdentifier name, List<LoadResult.Skipped> skipped) {
    SqlTable definition = table.definition();
    return new TableInput(
        settings.forTable(
            name,
            definition == null
                ? List.of()
                : DefinedKeys.of(definition, ValueText.quote(table.tableName()))),
        table.inputs(),
        skipped,
        table);
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
