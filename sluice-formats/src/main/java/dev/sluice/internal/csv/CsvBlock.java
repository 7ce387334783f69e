package dev.sluice.internal.csv;

import dev.sluice.cells.Buffer;

/**
 * Whole records, to be parsed by one thread. A line feed lies just past the end.
 *
 * @param firstLine the line of the file on which the first record starts, from 1
 */
public record CsvBlock(Buffer text, long firstLine) {}
