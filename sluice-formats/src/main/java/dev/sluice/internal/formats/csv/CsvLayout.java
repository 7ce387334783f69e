package dev.sluice.internal.formats.csv;

import dev.sluice.internal.csv.CsvSyntax;
import java.util.List;

/**
 * Where a file's rows are, and what its columns are called.
 *
 * @param skippedLines those above the header, or above the first row
 * @param names none if the file has no records at all
 * @param headerLine the line of the header, or 0 if there is none
 * @param spareDelimiters how many delimiters may end a line, with nothing after them
 */
record CsvLayout(
    CsvSyntax syntax, int skippedLines, List<String> names, long headerLine, int spareDelimiters) {}
