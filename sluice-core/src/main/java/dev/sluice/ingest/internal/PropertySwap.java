package dev.sluice.ingest.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.RemoteCatalogs;
import dev.sluice.lake.internal.StateTables;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Changes a table's property only if the table is still as it was when the value was chosen. */
public final class PropertySwap {
  public static final int ATTEMPTS = 12;

  private PropertySwap() {}

  /** Chooses the value. It may meet its own earlier choice, whose reply was lost. */
  interface Choice {
    String of(Table table) throws IOException;
  }

  /** Returns the table with the value set. */
  static Table change(Lake lake, TableIdentifier name, String property, Choice choice)
      throws IOException {
    return change(lake, name, property, choice, null);
  }

  /** The same, and in the same commit the file, if any, becomes the table's only one. */
  static Table change(
      Lake lake, TableIdentifier name, String property, Choice choice, @Nullable DataFile only)
      throws IOException {
    RuntimeException failure = null;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      pause(attempt);
      TableOperations operations = ((HasTableOperations) lake.table(name)).operations();
      TableMetadata base = operations.current();
      Table table = new BaseTable(operations, name.toString());
      String value = choice.of(table);
      try {
        TableMetadata changed =
            TableMetadata.buildFrom(base).setProperties(Map.of(property, value)).build();
        if (value.equals(base.properties().get(property))) {
          return fixedAt(changed, operations, name);
        } else if (only != null || RemoteCatalogs.overwritesProperties(operations)) {
          return fixedAt(
              commitWithSnapshot(table, base, Map.of(property, value), name, only),
              operations,
              name);
        }
        operations.commit(base, changed);
        return fixedAt(changed, operations, name);
      } catch (RuntimeException e) {
        Failures.stopIfNothingCanBeWritten(e);
        failure = e;
      }
    }
    throw gaveUp(name, failure instanceof CommitFailedException ? null : failure);
  }

  /**
   * Keeps the operations, since a REST catalog closes a table's storage once nothing holds them.
   */
  private static Table fixedAt(
      TableMetadata metadata, TableOperations operations, TableIdentifier name) {
    return new BaseTable(
        new StaticTableOperations(metadata, operations.io()) {
          @Override
          public FileIO io() {
            return operations.io();
          }
        },
        name.toString());
  }

  /**
   * A REST catalog checks only that a branch has not moved. So the property goes with a snapshot
   * that changes no row, and any writer that read the table before it then loses.
   */
  private static TableMetadata commitWithSnapshot(
      Table table,
      TableMetadata base,
      Map<String, String> properties,
      TableIdentifier name,
      @Nullable DataFile only)
      throws IOException {
    PendingCommit pending = PendingCommit.changing(table);
    if (!Objects.equals(pending.table().currentSnapshot(), base.currentSnapshot())
        || !pending.table().properties().equals(base.properties())) {
      throw new CommitFailedException("Another writer has changed %s", name);
    }
    if (only == null) {
      pending.addEmptySnapshot(name.namespace().equals(StateTables.NAMESPACE));
    } else {
      pending.replaceAllWith(only);
    }
    pending.setProperties(properties);
    PendingCommit.Outcome outcome = pending.commit();
    if (outcome instanceof PendingCommit.Outcome.Committed) {
      return ((HasTableOperations) pending.table()).operations().current();
    }
    throw outcome instanceof PendingCommit.Outcome.Unknown unknown
        ? unknown.cause()
        : new CommitFailedException("Another writer has changed %s", name);
  }

  /** Waits longer before each attempt but the first, by an amount that rivals do not share. */
  public static void pause(int attempt) {
    if (attempt > 0) {
      LockSupport.parkNanos(
          ThreadLocalRandom.current().nextLong(TimeUnit.MILLISECONDS.toNanos(2L << attempt)));
    }
  }

  /** The cause is null if the last attempt lost to another writer. */
  public static SluiceException gaveUp(TableIdentifier table, @Nullable Throwable unknown) {
    return unknown == null
        ? new SluiceException(
            ErrorCode.COMMIT_CONFLICT,
            "Other writers changed %s during each of %d attempts to commit. Run again."
                .formatted(table, ATTEMPTS))
        : PendingCommit.unknown(table, unknown);
  }
}
