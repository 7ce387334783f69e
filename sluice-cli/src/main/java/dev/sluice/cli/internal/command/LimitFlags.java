package dev.sluice.cli.internal.command;

import dev.sluice.ByteSize;
import java.util.function.BiConsumer;

/** The options that bound the input and its rows, for either builder that has them. */
public final class LimitFlags<B> extends Flags<B> {
  public LimitFlags(
      BiConsumer<B, ByteSize> rowSize,
      BiConsumer<B, Integer> columns,
      BiConsumer<B, Integer> depth,
      BiConsumer<B, Integer> expansion) {
    flag("--max-row-size SIZE", "Default: 16m.").as(ByteSize.class, rowSize);
    flag("--max-columns N", "Default: 10000.").as(Integer.class, columns);
    flag("--max-depth N", "How deep values may nest. Default: 64.").as(Integer.class, depth);
    flag("--max-expansion N", "How many times its size a compressed file may become. Default: 200.")
        .as(Integer.class, expansion);
  }
}
