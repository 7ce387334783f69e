package dev.sluice.mysql.internal.source;

import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.util.function.Consumer;

/**
 * The connector will not start without a history of its own, though {@link SchemaHistory} does that
 * work.
 */
public final class NoHistory extends AbstractSchemaHistory {
  @Override
  protected void storeRecord(HistoryRecord record) {
    throw new IllegalStateException("The connector has seen a statement that was not tapped");
  }

  @Override
  protected void recoverRecords(Consumer<HistoryRecord> consumer) {}

  @Override
  public boolean exists() {
    return true;
  }

  @Override
  public boolean storageExists() {
    return true;
  }
}
