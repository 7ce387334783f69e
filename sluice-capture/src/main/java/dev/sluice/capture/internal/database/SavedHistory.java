package dev.sluice.capture.internal.database;

import io.debezium.document.Document;
import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A connector's schema history, held in memory for a bookmark to take into the lake. It may run
 * ahead of the bookmark's offset: the connector recovers only the records up to that.
 */
public final class SavedHistory extends AbstractSchemaHistory {
  static final String PROPERTY = CONFIGURATION_FIELD_PREFIX_STRING + "saved";

  /** The records, as JSON. Any thread may use it. */
  public static final class Records {
    private final Set<String> documents;

    public Records(List<String> saved) {
      documents = new LinkedHashSet<>(saved);
    }

    public synchronized List<String> list() {
      return List.copyOf(documents);
    }

    synchronized void add(String document) {
      documents.add(document);
    }
  }

  private Records records() {
    return EmbeddedConnector.shared(config.getString(PROPERTY), Records.class);
  }

  @Override
  protected void storeRecord(HistoryRecord record) {
    // Without the time, a record that a replay makes again equals the first.
    Document document = record.document().clone();
    document.remove(HistoryRecord.Fields.TIMESTAMP);
    try {
      records().add(DocumentWriter.defaultWriter().write(document));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected void recoverRecords(Consumer<HistoryRecord> consumer) {
    try {
      for (String document : records().list()) {
        consumer.accept(new HistoryRecord(DocumentReader.defaultReader().read(document)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean exists() {
    return !records().list().isEmpty();
  }

  @Override
  public boolean storageExists() {
    return true;
  }
}
