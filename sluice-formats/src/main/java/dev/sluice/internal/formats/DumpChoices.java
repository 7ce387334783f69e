package dev.sluice.internal.formats;

import java.util.List;

/**
 * What the user said about SQL dumps.
 *
 * @param only patterns of the tables to load. None means all.
 * @param keysAsBytes whether keys may be compared exactly where their collation would not
 */
public record DumpChoices(List<String> only, boolean keysAsBytes, boolean zeroDatesAsNull) {}
