package dev.sluice.load.internal;

import dev.sluice.connector.Json;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.load.Conflict;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.duplicates.Losers;
import dev.sluice.load.internal.duplicates.RowNames;
import dev.sluice.load.internal.history.ConflictRecord;
import dev.sluice.load.internal.history.RowPlace;
import dev.sluice.load.internal.plan.LoadSettings;
import dev.sluice.load.internal.stage.BadRow;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Map;

/** Writes a load's rejected rows and its first conflicts to the log, in words that outlive it. */
public record ConflictReport(String loadId, RowNames names, Log log) {
  /** Keeps records. */
  public interface Log {
    void add(ConflictRecord conflict) throws IOException;
  }

  public void addRejected(ExternalSorter rejected) throws IOException {
    try (ExternalSorter.EntryIterator entries = rejected.newIterator()) {
      while (entries.next()) {
        BadRow row = Json.read(entries.value().toByteArray(), BadRow.class);
        log.add(
            new ConflictRecord(
                loadId,
                Conflict.Kind.REJECTED,
                names.place(row.id()),
                Map.of(),
                null,
                null,
                row.column(),
                row.value(),
                row.reason(),
                row.text()));
      }
    }
  }

  /** Returns how many were recorded. */
  public long addLosers(Sorters duplicates, LoadSettings.Rules rules) throws IOException {
    boolean rivalWon = rules.onDuplicate() != OnDuplicate.REMOVE;
    return Losers.forEachRecorded(
        duplicates,
        rules.maxErrorRecords(),
        loss -> {
          Conflict.Kind kind =
              RowIds.isInput(loss.id()) ? Conflict.Kind.DROPPED : Conflict.Kind.DISPLACED;
          RowPlace rival = names.place(loss.rivalId());
          log.add(
              new ConflictRecord(
                  loadId,
                  kind,
                  names.place(loss.id()),
                  names.key(loss),
                  rivalWon ? rival : null,
                  rivalWon ? null : rival,
                  null,
                  null,
                  null,
                  null));
        });
  }
}
