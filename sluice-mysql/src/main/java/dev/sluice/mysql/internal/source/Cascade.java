package dev.sluice.mysql.internal.source;

import java.util.List;

/**
 * A change to one table that may change another's rows through foreign keys, with no event.
 *
 * @param columns those of the parent whose update does so; empty for a delete
 */
record Cascade(String parent, List<String> columns) {}
