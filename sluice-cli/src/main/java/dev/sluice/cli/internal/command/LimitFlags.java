package dev.sluice.cli.internal.command;

import dev.sluice.ByteSize;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that bound the input and its rows. */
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

  @Option(
      names = "--max-expansion",
      paramLabel = "N",
      description = "How many times its size a compressed file may become. Default: 200.")
  private @Nullable Integer expansion;

  public Optional<Integer> expansion() {
    return Optional.ofNullable(expansion);
  }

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
