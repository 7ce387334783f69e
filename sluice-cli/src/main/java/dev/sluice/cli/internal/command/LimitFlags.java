package dev.sluice.cli.internal.command;

import dev.sluice.ByteSize;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that bound a row of the input. */
public final class LimitFlags {
  @Option(names = "--max-row-size", paramLabel = "SIZE", description = "Default: 16m.")
  private @Nullable ByteSize rowSize;

  @Option(names = "--max-columns", paramLabel = "N", description = "Default: 10000.")
  private @Nullable Integer columns;

  @Option(
      names = "--max-depth",
      paramLabel = "N",
      description = "How deep values may nest. Default: 64.")
  private @Nullable Integer depth;

  public Optional<ByteSize> rowSize() {
    return Optional.ofNullable(rowSize);
  }

  public Optional<Integer> columns() {
    return Optional.ofNullable(columns);
  }

  public Optional<Integer> depth() {
    return Optional.ofNullable(depth);
  }
}
