package dev.sluice.internal.formats.dump;

import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the rows of one INSERT have in common.
 *
 * @param columns null if it names none
 * @param charset of its strings, and empty if that is not stated
 * @param zone of its times, if that is stated
 */
record Insert(
    SqlName table, @Nullable List<String> columns, String charset, @Nullable ZoneId zone) {}
