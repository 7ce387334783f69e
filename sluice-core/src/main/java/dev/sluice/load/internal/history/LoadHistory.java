package dev.sluice.load.internal.history;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.io.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The loads that count in a table's current snapshot.
 *
 * <p>Each load's snapshot names the newest {@link HistoryPage} in its summary. The history is the
 * page named by the nearest ancestor, so a rollback forgets what it undoes. When that ancestor has
 * expired, earlier metadata files still show the ancestry. When those are gone too, a table
 * property names the last page written, and each of its loads counts if a data file from it or from
 * a later load is still live. The rest are doubtful: compacted or rolled back, nobody can tell.
 */
public final class LoadHistory {
  public static final String LOAD_ID = "sluice.load-id";
  public static final String PAGE = "sluice.load-history";

  private static final int ID_LENGTH = 36;

  private final @Nullable FileIO io;
  private final @Nullable String location;
  private final @Nullable HistoryPage newest;
  private final Set<String> doubtful;

  private LoadHistory(
      @Nullable FileIO io,
      @Nullable String location,
      @Nullable HistoryPage newest,
      Set<String> doubtful) {
    this.io = io;
    this.location = location;
    this.newest = newest;
    this.doubtful = doubtful;
  }

  public static LoadHistory empty() {
    return new LoadHistory(null, null, null, Set.of());
  }

  private static LoadHistory at(FileIO io, String location) throws IOException {
    HistoryPage page = HistoryPage.read(io, location);
    return new LoadHistory(io, location, page, page.doubtful());
  }

  public static LoadHistory of(Table table) throws IOException {
    Ancestry ancestry = new Ancestry(table);
    String page = ancestry.findRetained(PAGE);
    String last = table.properties().get(PAGE);
    if (page != null) {
      return at(table.io(), page);
    } else if (ancestry.isExhausted() || last == null) {
      return empty();
    }
    LoadHistory latest = at(table.io(), last);
    Set<String> unproven = latest.unproven(liveLoads(table));
    if (unproven.isEmpty()) {
      return latest;
    }
    page = ancestry.findExpired(PAGE);
    if (page != null) {
      return at(table.io(), page);
    } else if (ancestry.isExhausted()) {
      return empty();
    }
    unproven.addAll(latest.doubtful);
    return new LoadHistory(latest.io, last, latest.newest, unproven);
  }

  /** The ids with which the names of live data files start. */
  private static Set<String> liveLoads(Table table) throws IOException {
    Set<String> ids = new HashSet<>();
    for (ManifestFile manifest : table.currentSnapshot().dataManifests(table.io())) {
      try (CloseableIterable<String> paths =
          ManifestFiles.readPaths(manifest, table.io(), table.specs())) {
        for (String path : paths) {
          String name = path.substring(path.lastIndexOf('/') + 1);
          ids.add(name.substring(0, Math.min(name.length(), ID_LENGTH)));
        }
      }
    }
    return ids;
  }

  private Set<String> unproven(Set<String> live) throws IOException {
    Set<String> unproven = new TreeSet<>();
    visitNewestFirst(load -> !live.contains(load.id()) && unproven.add(load.id()));
    return unproven;
  }

  /** Stops when the visitor returns false. */
  public void visitNewestFirst(Predicate<LoadRecord> visitor) throws IOException {
    HistoryPage page = newest;
    while (page != null) {
      for (int i = page.loads().size() - 1; i >= 0; i--) {
        if (!visitor.test(page.loads().get(i))) {
          return;
        }
      }
      page = page.previous() == null ? null : HistoryPage.read(requireNonNull(io), page.previous());
    }
  }

  public boolean contains(String loadId) throws IOException {
    AtomicBoolean found = new AtomicBoolean();
    visitNewestFirst(load -> !(load.id().equals(loadId) && found.compareAndSet(false, true)));
    return found.get();
  }

  public boolean isDoubtful(LoadRecord load) {
    return doubtful.contains(load.id());
  }

  /** The same loads, on the user's word that none was rolled back. */
  public LoadHistory trusted() {
    return new LoadHistory(io, location, newest, Set.of());
  }

  /** Writes the page that adds a load. */
  public void write(LoadRecord load, OutputFile file) throws IOException {
    List<LoadRecord> loads = new ArrayList<>();
    String previous = location;
    if (newest != null && !newest.isFull()) {
      loads.addAll(newest.loads());
      previous = newest.previous();
    }
    loads.add(load);
    try (OutputStream out = file.create()) {
      out.write(Json.write(new HistoryPage(HistoryPage.FORMAT, loads, previous, doubtful)));
    }
  }
}
