package dev.sluice.ingest.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/** Changes a table's property only if the table is still as it was when the value was chosen. */
final class PropertySwap {
  static final int ATTEMPTS = 12;

  private PropertySwap() {}

  /** Chooses the value. It may meet its own earlier choice, whose reply was lost. */
  interface Choice {
    String of(Table table) throws IOException;
  }

  /** Returns the table with the value set. */
  static Table change(Lake lake, TableIdentifier name, String property, Choice choice)
      throws IOException {
    RuntimeException failure = null;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      pause(attempt);
      TableOperations operations = ((HasTableOperations) lake.table(name)).operations();
      TableMetadata base = operations.current();
      Table table = new BaseTable(operations, name.toString());
      String value = choice.of(table);
      try {
        if (!value.equals(base.properties().get(property))) {
          operations.commit(
              base, TableMetadata.buildFrom(base).setProperties(Map.of(property, value)).build());
        }
        return new BaseTable(
            new StaticTableOperations(
                TableMetadata.buildFrom(base).setProperties(Map.of(property, value)).build(),
                operations.io()),
            name.toString());
      } catch (RuntimeException e) {
        failure = e;
      }
    }
    throw gaveUp(name, failure instanceof CommitFailedException ? null : failure);
  }

  /** Waits longer before each attempt but the first, by an amount that rivals do not share. */
  static void pause(int attempt) {
    if (attempt > 0) {
      LockSupport.parkNanos(
          ThreadLocalRandom.current().nextLong(TimeUnit.MILLISECONDS.toNanos(2L << attempt)));
    }
  }

  /** The cause is null if the last attempt lost to another writer. */
  static SluiceException gaveUp(TableIdentifier table, @Nullable Throwable unknown) {
    return unknown == null
        ? new SluiceException(
            ErrorCode.COMMIT_CONFLICT,
            "Other writers changed %s during each of %d attempts to commit. Run again."
                .formatted(table, ATTEMPTS))
        : new SluiceException(
            ErrorCode.COMMIT_UNKNOWN,
            "The catalog did not say whether a commit to %s happened: %s. Run again, which finds out."
                .formatted(table, Failures.reason(unknown)),
            unknown);
  }
}
