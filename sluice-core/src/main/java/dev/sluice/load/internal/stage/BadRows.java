package dev.sluice.load.internal.stage;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.load.internal.plan.BadValue;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Sets bad rows aside, up to the number that the user allows. Thread-safe. */
final class BadRows implements Closeable {
  private final ExternalSorter.EntryWriter out;
  private final long allowed;
  private long count;
  private @Nullable BadRow first;

  BadRows(ExternalSorter.EntryWriter out, long allowed) {
    this.out = out;
    this.allowed = allowed;
  }

  /** Returns the id of the first bad row once there are too many: only earlier rows matter then. */
  synchronized OptionalLong add(BadRow row) throws IOException {
    if (first == null || row.id() < first.id()) {
      first = row;
    }
    if (++count > allowed) {
      return OptionalLong.of(first.id());
    }
    out.put(RowIds.toKey(row.id()), Json.write(row));
    return OptionalLong.empty();
  }

  /** Returns how many were set aside, or refuses the load with the first in input order. */
  synchronized long check(List<OpenInput> inputs) {
    if (first == null || count <= allowed) {
      return count;
    }
    String problem =
        inputs.get(RowIds.file(first.id())).place(RowIds.line(first.id())) + first.describe();
    throw new SluiceException(
        ErrorCode.BAD_ROW,
        allowed == 0
            ? problem + ", or set bad rows aside with --max-errors N. Nothing was loaded."
            : "There are more bad rows than the %d that --max-errors allows, so nothing was loaded. The first is %s."
                .formatted(allowed, problem),
        first.column() == null || first.value() == null
            ? null
            : new BadValue(first.column(), first.value()));
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
