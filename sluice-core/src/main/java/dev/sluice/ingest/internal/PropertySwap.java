package dev.sluice.ingest.internal;

import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.CommitLoop;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.RemoteCatalogs;
import dev.sluice.lake.internal.StateTables;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Changes a table's property only if the table is still as it was when the value was chosen. */
final class PropertySwap {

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
    return new CommitLoop(name).run(() -> attempt(lake, name, property, choice, only));
  }

  private static Table attempt(
      Lake lake, TableIdentifier name, String property, Choice choice, @Nullable DataFile only)
      throws IOException {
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
            commitWithSnapshot(table, base, Map.of(property, value), name, only), operations, name);
      }
      operations.commit(base, changed);
      return fixedAt(changed, operations, name);
    } catch (RuntimeException e) {
      Failures.stopIfNothingCanBeWritten(e);
      throw e instanceof CommitFailedException || e instanceof CommitStateUnknownException
          ? e
          : new CommitStateUnknownException(e);
    }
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
    pending.commitOrThrow();
    return ((HasTableOperations) pending.table()).operations().current();
  }
}
