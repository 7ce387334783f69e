package dev.sluice.internal.formats.parquet;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.CommonColumns;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.parquet.ParquetFields;
import dev.sluice.internal.parquet.ParquetFooter;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Parquet files, whoever wrote them. */
public final class ParquetFormat implements Format {
  /** Of the budget, for the pages of all open files. */
  private static final int SHARE = 30;

  private final ReadContext context;
  private final List<ParquetInput> inputs = new ArrayList<>();

  /** Thousands of files usually have one schema, which need not be held thousands of times. */
  private final Map<FileColumns, FileColumns> distinct = new HashMap<>();

  public ParquetFormat(ReadContext context) {
    this.context = context;
  }

  @Override
  public OpenInput open(int number, Input input) throws IOException {
    ReadSettings settings = context.settings();
    ParquetFooter footer = footer(input);
    FileColumns columns =
        distinct.computeIfAbsent(
            new FileColumns(
                footer.schema(),
                explaining(
                    input, () -> ParquetFields.of(footer.schema(), settings.formats().maxDepth())),
                WriterCalendar.of(
                    footer, settings.formats().parquet(), settings.reading().timeZone())),
            same -> same);
    Map<String, String> folders =
        settings.formats().parquet().partitionFolders()
            ? PartitionFolders.of(input.name(), columns.names())
            : Map.of();
    inputs.add(new ParquetInput(number, input, columns, folders, this));
    return inputs.get(inputs.size() - 1);
  }

  @Override
  public Guesses guess(Effort effort) {
    ReadSettings.Shape shape = context.settings().shape();
    List<FoundColumn> ofFolders =
        PartitionFolders.guess(
            inputs.stream().map(ParquetInput::folders).toList(), new ColumnUses(shape));
    Map<String, Guesses> byFirstFile = new LinkedHashMap<>();
    Set<List<Object>> seen = new HashSet<>();
    for (ParquetInput input : inputs) {
      if (seen.add(List.of(input.columns().schema(), input.folders().keySet()))) {
        byFirstFile.put(
            input.name(),
            new Guesses(
                Stream.concat(
                        input.columns().found(Objects.equals(shape.formatVersion(), 3)).stream(),
                        ofFolders.stream()
                            .filter(column -> input.folders().containsKey(column.name())))
                    .toList(),
                true));
      }
    }
    return CommonColumns.of(byFirstFile, context);
  }

  ReadContext context() {
    return context;
  }

  /** What each open file may hold. */
  long memoryPerFile() {
    return context.memory().percent(SHARE) / Math.min(context.memory().threads(), inputs.size());
  }

  ParquetFooter footer(Input input) throws IOException {
    ParquetFooter.Limits limits =
        new ParquetFooter.Limits(
            context.memory().percent(SHARE),
            context.settings().reading().maxColumns(),
            context.settings().formats().maxDepth());
    return explaining(input, () -> ParquetFooter.read(input.seekable(), limits));
  }

  /** Passes on a failure of the disk, and reports any other as a fault of the file. */
  static <T> T explaining(Input input, Failures.Attempt<T> reading) throws IOException {
    try {
      return reading.run();
    } catch (ParquetFooter.TooLarge e) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          input.name() + " has " + ValueText.printable(Failures.reason(e)) + ".",
          e);
    } catch (IOException | RuntimeException e) {
      Workers.checkInterrupt();
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof FileSystemException || cause instanceof SluiceException) {
          throw e;
        }
      }
      input.checkUnchanged();
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s cannot be read as Parquet: %s. Copy or export it again."
              .formatted(
                  input.name(),
                  ValueText.printable(Objects.requireNonNullElse(e.getMessage(), e.toString()))),
          e);
    }
  }
}
