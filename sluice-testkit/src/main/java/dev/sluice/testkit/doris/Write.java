package dev.sluice.testkit.doris;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one transaction, shaped for the columns the table had when it was planned.
 *
 * @param digest of the body; empty for an empty body
 */
record Write(Storage storage, List<Column> columns, List<Row> rows, String digest) {
  record Row(List<Object> values, @Nullable Object sequence, boolean delete) {}
}
