package dev.sluice.load;

import static java.util.Objects.requireNonNull;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.internal.io.Failures;
import dev.sluice.mysql.internal.load.DatabaseJob;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Loads files into a table of MySQL, MariaDB or TiDB, with the results that a {@link Loader} would
 * have. It is not atomic: duplicates are found first, and then each batch commits with a note of
 * how far the load has got. Other writers must pause.
 */
public final class DatabaseLoader {
  private final Server server;
  private final Resources resources;

  /** Makes connections, which the loader sets up and closes. */
  public interface Server {
    Connection connect() throws SQLException;

    /** Names the server in messages. It holds no secret. */
    String address();
  }

  public DatabaseLoader(Server server, Resources resources) {
    this.server = requireNonNull(server, "server");
    this.resources = requireNonNull(resources, "resources");
  }

  /**
   * After a failure or a kill, the same request goes on from the last batch. The result has no
   * snapshot and no data files.
   *
   * @param request names the database and the table, which must exist
   * @throws dev.sluice.SluiceException for every failure and refusal
   */
  public LoadResult load(LoadRequest request, Progress progress) {
    return Failures.explaining(
        () -> new DatabaseJob(server, resources, request.forTable(), progress).load());
  }

  /** Finds what {@link #load} would do, and changes nothing. */
  public LoadPreview preview(LoadRequest request, Progress progress) {
    return Failures.explaining(
        () -> new DatabaseJob(server, resources, request.forTable(), progress).preview());
  }

  /** The recorded conflicts and rejected rows of a table's loads, oldest load first. */
  public CloseableIterable<Conflict> conflicts(TableIdentifier table) {
    return Failures.explaining(() -> DatabaseJob.conflicts(server, table));
  }
}
