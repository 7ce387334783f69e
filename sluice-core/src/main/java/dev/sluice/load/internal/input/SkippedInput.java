package dev.sluice.load.internal.input;

import dev.sluice.load.LoadResult;

/** A {@link LoadResult.Skipped}. */
public record SkippedInput(String file, Code code, String reason) implements LoadResult.Skipped {}
