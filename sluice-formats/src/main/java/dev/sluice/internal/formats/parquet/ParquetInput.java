package dev.sluice.internal.formats.parquet;

import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.formats.TableColumns;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * A file whose footer has been read.
 *
 * @param folders the values that its {@link PartitionFolders} give
 */
record ParquetInput(
    int number, Input input, FileColumns columns, Map<String, String> folders, ParquetFormat format)
    implements OpenInput {
  @Override
  public boolean hasRowsOnLines() {
    return false;
  }

  @Override
  public Map<String, String> detected() {
    Map<String, String> flags = new LinkedHashMap<>();
    flags.put("--format", "parquet");
    if (columns.calendar().dates() == WriterCalendar.Era.LEGACY) {
      flags.put("--parquet-calendar", "legacy");
    }
    if (!folders.isEmpty()) {
      flags.put("--partition-folders", "on");
    }
    return flags;
  }

  @Override
  public long bytesWhileOpen() {
    return format.memoryPerFile();
  }

  @Override
  public Splits splits(LongConsumer bytesRead) throws IOException {
    return new ParquetBlocks(this, bytesRead);
  }

  @Override
  public Decoder newDecoder(TableColumns table) {
    return new ParquetRowReader(this, table);
  }
}
