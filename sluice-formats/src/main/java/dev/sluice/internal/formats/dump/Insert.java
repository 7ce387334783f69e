package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.definition.SqlDialect;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the rows of one INSERT or COPY have in common.
 *
 * @param columns null if it names none
 * @param charset of its strings, and empty if that is not stated
 * @param zone of its times, if that is stated
 */
record Insert(
    SqlName table,
    @Nullable List<String> columns,
    String charset,
    @Nullable ZoneId zone,
    SqlDialect dialect) {
  Insert naming(List<String> names) {
    return new Insert(table, names, charset, zone, dialect);
  }
}
