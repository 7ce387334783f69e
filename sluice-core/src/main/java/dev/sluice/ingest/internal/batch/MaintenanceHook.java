package dev.sluice.ingest.internal.batch;

import dev.sluice.Resources;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Work on tables between two batches. It has the memory of the batch that was written, and none of
 * the ingestion's commits can get in its way. The next batch fills meanwhile.
 */
public interface MaintenanceHook {
  /** The tables are those that the batch has written. A failure stops the ingestion. */
  void run(List<TableIdentifier> tables, Resources share);
}
