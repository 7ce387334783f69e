package dev.sluice.internal.formats;

import dev.sluice.Progress;
import dev.sluice.internal.formats.bytes.TextFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** What a format reads with. */
public record ReadContext(
    ReadSettings settings,
    LoadMemory memory,
    Path spillDirectory,
    Progress progress,
    RowRules.Source rules,
    Conventions conventions) {
  /** For a table that remembers nothing. */
  public ReadContext(
      ReadSettings settings,
      LoadMemory memory,
      Path spillDirectory,
      Progress progress,
      RowRules.Source rules) {
    this(settings, memory, spillDirectory, progress, rules, Conventions.NONE);
  }

  /** For a table that may exist, and remember how its files were read. */
  public ReadContext into(@Nullable Table table) throws IOException {
    return table == null
        ? this
        : new ReadContext(
            settings, memory, spillDirectory, progress, rules, Conventions.of(table.properties()));
  }

  public ReadContext withOneThread() {
    return new ReadContext(
        settings, memory.withOneThread(), spillDirectory, progress, rules, conventions);
  }

  public ReadContext withoutProgress() {
    return new ReadContext(settings, memory, spillDirectory, Progress.NONE, rules, conventions);
  }

  public ReadContext with(ReadSettings other, Progress listener) {
    return new ReadContext(other, memory, spillDirectory, listener, rules, conventions);
  }

  public ColumnUses uses() {
    return new ColumnUses(settings.shape());
  }

  /** Reads an input from the start as text, in the encoding that the user named, if any. */
  public TextFile text(Input input, LongConsumer bytesRead) throws IOException {
    return input.text(bytesRead, settings.formats().encoding());
  }
}
