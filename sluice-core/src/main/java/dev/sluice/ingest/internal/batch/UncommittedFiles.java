package dev.sluice.ingest.internal.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.connector.Json;
import dev.sluice.ingest.internal.Checkpoints;
import dev.sluice.ingest.internal.Hold;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.TableClaim;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.internal.NewFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.slf4j.LoggerFactory;

/**
 * The data files of the batch that is being written, so that a failure or a kill leaves no orphans.
 * The list is removed before any commit is offered its files. Since it could be an old copy, it is
 * believed only of a table that has taken no batch since.
 */
final class UncommittedFiles {
  private static final int FORMAT = 1;

  private final IngestContext context;
  private final Path file;

  record Line(
      int format,
      List<String> namespace,
      String table,
      Checkpoints.Reached before,
      String location) {}

  UncommittedFiles(IngestContext context, Path file) {
    this.context = context;
    this.file = file;
  }

  NewFiles.Journal of(TableClaim claim) {
    Checkpoints.Reached before = claim.reached();
    List<String> namespace = List.of(claim.name().namespace().levels());
    return location -> append(new Line(FORMAT, namespace, claim.name().name(), before, location));
  }

  private synchronized void append(Line line) throws IOException {
    Files.writeString(
        file, Json.text(line) + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }

  /** Durably puts the files beyond deleting. */
  void forget() throws IOException {
    if (Files.deleteIfExists(file)) {
      LocalFiles.syncDirectory(LocalFiles.parent(file));
    }
  }

  void delete() throws IOException {
    if (!Files.exists(file)) {
      return;
    }
    Map<Checkpoints.Reached, Optional<FileIO>> proven = new HashMap<>();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8))) {
      for (String text = lines.readLine(); text != null; text = lines.readLine()) {
        try {
          Line line = Json.readVersioned(text.getBytes(UTF_8), Line.class, FORMAT, file.toString());
          if (!proven.containsKey(line.before())) {
            proven.put(line.before(), unmoved(line));
          }
          requireNonNull(proven.get(line.before())).ifPresent(io -> io.deleteFile(line.location()));
        } catch (IOException | RuntimeException e) {
          // A torn line, or a file out of reach. An orphan wastes space and harms nothing.
          LoggerFactory.getLogger(UncommittedFiles.class)
              .debug("Left an uncommitted file: {}", text, e);
        }
      }
    }
    forget();
  }

  private Optional<FileIO> unmoved(Line line) throws IOException {
    Table table =
        context
            .lake()
            .table(
                TableIdentifier.of(
                    Namespace.of(line.namespace().toArray(String[]::new)), line.table()));
    Hold hold = TableClaim.holdOf(context, table);
    boolean same =
        hold != null
            && line.before()
                .equals(new Checkpoints.Reached(table.uuid().toString(), hold.batches()));
    return same && line.location().startsWith(table.location() + "/")
        ? Optional.of(table.io())
        : Optional.empty();
  }
}
