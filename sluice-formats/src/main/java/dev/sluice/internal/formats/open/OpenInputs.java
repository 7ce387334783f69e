package dev.sluice.internal.formats.open;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.CommonColumns;
import dev.sluice.internal.formats.Conventions;
import dev.sluice.internal.formats.FileFormats;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.avro.AvroFormat;
import dev.sluice.internal.formats.csv.CsvFormat;
import dev.sluice.internal.formats.dump.DumpTable;
import dev.sluice.internal.formats.dump.SqlFormat;
import dev.sluice.internal.formats.json.JsonFormat;
import dev.sluice.internal.formats.orc.OrcFormat;
import dev.sluice.internal.formats.parquet.ParquetFormat;
import dev.sluice.load.InputFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Inputs, each opened by its format. */
public final class OpenInputs {
  private final ReadContext context;
  private final @Nullable DumpTable dump;
  private final Map<InputFormat, Format> formats = new LinkedHashMap<>();
  private final Map<InputFormat, String> firstFiles = new HashMap<>();
  private final List<OpenInput> inputs = new ArrayList<>();

  public OpenInputs(List<Input> files, @Nullable DumpTable dump, ReadContext context)
      throws IOException {
    this.context = context;
    this.dump = dump;
    InputFormat named = context.settings().formats().format();
    for (Input file : files) {
      InputFormat format =
          dump != null && dump.isDumped(file)
              ? InputFormat.SQL
              : named != null
                  ? named
                  : FileFormats.of(file, context.settings().formats().encoding());
      firstFiles.putIfAbsent(format, file.name());
      inputs.add(formats.computeIfAbsent(format, this::create).open(inputs.size(), file));
    }
  }

  private Format create(InputFormat format) {
    return switch (format) {
      case CSV -> new CsvFormat(context);
      case JSON -> new JsonFormat(context);
      case PARQUET -> new ParquetFormat(context);
      case AVRO -> new AvroFormat(context);
      case ORC -> new OrcFormat(context);
      case SQL -> new SqlFormat(context, requireNonNull(dump));
    };
  }

  public List<OpenInput> all() {
    return Collections.unmodifiableList(inputs);
  }

  public List<Input> files() {
    return inputs.stream().map(OpenInput::input).toList();
  }

  public List<String> names() {
    return inputs.stream().map(OpenInput::name).toList();
  }

  public ReadContext context() {
    return context;
  }

  /** The columns of a new table, if a CREATE TABLE states them. */
  public Optional<Guesses> stated() throws IOException {
    return dump == null || dump.definition() == null
        ? Optional.empty()
        : Optional.of(
            formats.computeIfAbsent(InputFormat.SQL, this::create).guess(Format.Effort.SAMPLE));
  }

  /** The columns that the inputs have. There may be none. */
  public Guesses found(Format.Effort effort) throws IOException {
    Map<String, Guesses> byFirstFile = new LinkedHashMap<>();
    // Types that formats must agree on cannot be provisional.
    for (Map.Entry<InputFormat, Format> format : formats.entrySet()) {
      byFirstFile.put(
          requireNonNull(firstFiles.get(format.getKey())),
          format.getValue().guess(formats.size() > 1 ? Format.Effort.EVERYTHING : effort));
    }
    return CommonColumns.of(byFirstFile, context);
  }

  /** The columns of a new table. */
  public Guesses guess(Format.Effort effort) throws IOException {
    Guesses guesses = found(effort);
    if (guesses.columns().isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          inputs.get(0).name()
              + " is empty. A new table needs at least a header, to name its columns.");
    }
    ColumnUses uses = context.uses();
    boolean unpartitionable =
        guesses.unseen().stream()
            .anyMatch(column -> uses.isPartitionedByTime(guesses.columns().get(column).name()));
    return unpartitionable && !guesses.complete() ? guess(Format.Effort.EVERYTHING) : guesses;
  }

  /** See {@link Format#study}. */
  public boolean study(TablePlan table, Format.Effort effort) throws IOException {
    boolean certain = true;
    for (Format format : formats.values()) {
      certain &= format.study(table, effort);
    }
    return certain;
  }

  /** What the table is to remember of how its files were read, with what it did before. */
  public Conventions conventions() {
    return formats.values().stream()
        .flatMap(format -> format.conventions().stream())
        .findFirst()
        .orElse(context.conventions());
  }
}
