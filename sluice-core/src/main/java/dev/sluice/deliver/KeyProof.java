package dev.sluice.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.changes.DeleteLookup;
import dev.sluice.changes.internal.ChangePlan;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.KeyHistory;
import dev.sluice.changes.internal.RepeatedKeys;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * What a delivery knows of its key's being unique. Where the table's history does not show it, the
 * keys are read. The journal remembers the answer, and carries it from window to window for as long
 * as the commits keep the key unique.
 */
final class KeyProof {
  private static final String NOTE = "unique-key";

  private final Table table;
  private final List<Integer> key;
  private final Notes notes;
  private Found found;

  /**
   * Facts about snapshots, which never change. So they hold whatever becomes of a window.
   *
   * @param repeated a snapshot that was read, and has a key twice
   * @param readOnce whether the keys have been read to spare a window its lookup
   */
  private record Found(
      String table,
      List<Integer> key,
      Set<Long> unique,
      @Nullable Long repeated,
      boolean readOnce) {}

  KeyProof(Table table, List<Integer> key, Notes notes) throws IOException {
    this.table = table;
    this.key = key;
    this.notes = notes;
    this.found = new Found(table.uuid().toString(), key, Set.of(), null, false);
    Optional<String> note = notes.get(NOTE);
    if (note.isPresent()) {
      Found stored = Json.read(note.get().getBytes(UTF_8), Found.class);
      if (stored.table().equals(found.table()) && stored.key().equals(key)) {
        found = stored;
      }
    }
  }

  KeyHistory history() {
    return new KeyHistory(table, key, found.unique());
  }

  /** Judges only the commits after a window's start, by taking the key for unique there. */
  private KeyHistory historyAfter(@Nullable Long base) {
    Set<Long> assumed = new HashSet<>(found.unique());
    Optional.ofNullable(base).ifPresent(assumed::add);
    return new KeyHistory(table, key, assumed);
  }

  /** Remembers what holds at a window's ends, before the snapshots that show it expire. */
  void carry(@Nullable Snapshot from, @Nullable Snapshot to) throws IOException {
    Set<Long> unique = new HashSet<>();
    for (Snapshot end : new Snapshot[] {from, to}) {
      if (end != null && !key.isEmpty() && history().isUnique(end)) {
        unique.add(end.snapshotId());
      }
    }
    store(unique, found.repeated());
  }

  /**
   * Whether the key was unique at a window's start. The keys are read only if the answer is likely
   * to last. One that another writer has ended is not sought again, or every window might read
   * them.
   */
  boolean establish(OpenWindow window, Workspace workspace) throws IOException {
    Snapshot from = snapshot(window.base());
    Snapshot to = snapshot(window.to().place().snapshotId());
    if (from == null
        || to == null
        || window.base() == null
        || window.base().equals(found.repeated())
        || (found.readOnce() && history().of(from) == KeyHistory.Verdict.UNPROVEN)
        || historyAfter(window.base()).of(to) == KeyHistory.Verdict.UNPROVEN) {
      return false;
    }
    if (!history().isUnique(from)) {
      ChangePlan all =
          ChangePlan.of(
              table,
              window.cursor().schema(),
              key,
              Ends.between(null, from),
              DeleteLookup.OFF,
              workspace);
      if (RepeatedKeys.find(table, all, workspace).isPresent()) {
        store(found.unique(), from.snapshotId());
        return false;
      }
      store(new Found(found.table(), key, Set.of(from.snapshotId()), null, true));
      carry(from, to);
    }
    return true;
  }

  /** Refuses a window that only adds rows if two of them share a key. */
  void checkAdded(OpenWindow window, ChangePlan plan, Workspace workspace) throws IOException {
    Snapshot to = snapshot(window.to().place().snapshotId());
    if (key.isEmpty()
        || plan.summary().counts().addedRows() == 0
        || (to != null && historyAfter(window.base()).isUnique(to))) {
      return;
    }
    Optional<String> repeated = RepeatedKeys.find(table, plan, workspace);
    if (repeated.isPresent()) {
      throw RepeatedKeys.refusal(repeated.get());
    } else if (to != null
        && (window.kind() == Window.Kind.FIRST || window.kind() == Window.Kind.RELOAD)) {
      store(Set.of(to.snapshotId()), null);
    }
  }

  private @Nullable Snapshot snapshot(@Nullable Long id) {
    return id == null ? null : table.snapshot(id);
  }

  private void store(Set<Long> unique, @Nullable Long repeated) throws IOException {
    store(new Found(found.table(), key, unique, repeated, found.readOnce()));
  }

  private void store(Found next) throws IOException {
    if (!next.equals(found)) {
      notes.put(NOTE, Json.text(next));
      found = next;
    }
  }
}
