package dev.sluice.load.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.io.Json;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.Listing;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.SluiceFolder;
import dev.sluice.lake.internal.StateTables;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a table's history pages and conflicts as rows of a companion table, where no clean-up of
 * orphans takes them. Each such document is a partition, so it is found and removed whole, and no
 * compaction mixes it with others. A document counts only once the table links to it, so the
 * companion commits first.
 *
 * <p>The companion is named after the table, which then remembers that name. A table that is
 * dropped and made again finds the same one, so each document says whose it is.
 */
public final class LoadStore {
  /** The table property with the companion's name. */
  static final String PROPERTY = "sluice.load-records";

  private static final String FORMAT_PROPERTY = "sluice.format";
  private static final int FORMAT = 1;
  private static final String PREFIX = "loads_";

  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "json", Types.StringType.get()),
          Types.NestedField.required(2, "document", Types.StringType.get()),
          Types.NestedField.required(3, "table_uuid", Types.StringType.get()),
          Types.NestedField.required(4, "written_ms", Types.LongType.get()));

  private final Lake lake;
  private final TableIdentifier tableName;
  private final Table table;
  private final TableIdentifier name;
  private @Nullable Table companion;
  private @Nullable Map<String, Document> documents;

  /** The owner is a table's UUID. */
  record Document(String owner, Instant written, List<FileScanTask> files) {}

  public LoadStore(Lake lake, TableIdentifier tableName, Table table) {
    this.lake = lake;
    this.tableName = tableName;
    this.table = table;
    String known = table.properties().getOrDefault(PROPERTY, "");
    this.name =
        TableIdentifier.of(
            StateTables.NAMESPACE,
            known.startsWith(PREFIX) ? known : PREFIX + StateTables.plain(tableName.toString()));
  }

  /** The table whose loads these are. */
  Table table() {
    return table;
  }

  TableIdentifier tableName() {
    return tableName;
  }

  /** The companion's. */
  public TableIdentifier name() {
    return name;
  }

  /** What the table must have to find its companion after a rename. */
  public Map<String, String> properties() {
    return Map.of(PROPERTY, name.name());
  }

  /** The companion, if there is one yet. */
  public Optional<Table> companion() {
    if (companion == null) {
      companion = lake.find(name).map(this::checked).orElse(null);
    }
    return Optional.ofNullable(companion);
  }

  private Table checked(Table found) {
    Json.checkFormat(
        PropertyUtil.propertyAsInt(found.properties(), FORMAT_PROPERTY, FORMAT),
        FORMAT,
        name.toString());
    return found;
  }

  /** By their links. */
  Map<String, Document> documents() throws IOException {
    if (documents == null) {
      Map<String, Document> found = new HashMap<>();
      try (CloseableIterable<FileScanTask> files =
          companion().map(it -> it.newScan().planFiles()).orElseGet(CloseableIterable::empty)) {
        for (FileScanTask file : files) {
          StructLike partition = file.partition();
          found
              .computeIfAbsent(
                  SluiceFolder.link(partition.get(0, String.class)),
                  link ->
                      new Document(
                          partition.get(1, String.class),
                          Instant.ofEpochMilli(partition.get(2, Long.class)),
                          new ArrayList<>()))
              .files()
              .add(file);
        }
      }
      documents = found;
    }
    return documents;
  }

  /** The document's rows, if the companion has it. */
  Optional<CloseableIterable<String>> rows(String link) throws IOException {
    return Optional.ofNullable(documents().get(link))
        .map(
            document ->
                CloseableIterable.concat(
                    CloseableIterable.transform(
                        CloseableIterable.withNoopClose(document.files()),
                        file -> StateTables.read(requireNonNull(companion), file))));
  }

  /** A page also has a copy in the table's own folder, which is quicker while it lasts. */
  Optional<byte[]> page(String link) throws IOException {
    try (InputStream in = SluiceFolder.of(table).file(link).newStream()) {
      return Optional.of(in.readAllBytes());
    } catch (NotFoundException removed) {
      try (CloseableIterable<String> rows = rows(link).orElseGet(CloseableIterable::empty)) {
        for (String json : rows) {
          return Optional.of(json.getBytes(UTF_8));
        }
      } catch (NotFoundException alsoRemoved) {
        return Optional.empty();
      }
      return Optional.empty();
    }
  }

  /** Starts a document, and the companion if need be. */
  StateTables.Writer newDocument(String link) throws IOException {
    if (companion == null) {
      companion =
          checked(
              StateTables.open(
                  lake,
                  name,
                  SCHEMA,
                  builder ->
                      builder
                          .withPartitionSpec(
                              PartitionSpec.builderFor(SCHEMA)
                                  .identity("document")
                                  .identity("table_uuid")
                                  .identity("written_ms")
                                  .build())
                          .withProperty(FORMAT_PROPERTY, Integer.toString(FORMAT))
                          .withProperty(TableProperties.WRITE_PARTITION_SUMMARY_LIMIT, "0")
                          .withProperty(TableProperties.MANIFEST_MIN_MERGE_COUNT, "8")
                          .withProperty(TableProperties.COMMIT_NUM_RETRIES, "12")
                          .withProperty(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, "4")));
    }
    return new StateTables.Writer(
        companion,
        NewFiles.unlisted(companion),
        Listing.nameOf(link),
        table.uuid().toString(),
        System.currentTimeMillis());
  }

  /** Adds documents, each in place of any with its link. */
  void commit(List<DataFile> added) throws IOException {
    OverwriteFiles commit =
        replacing(added.stream().map(file -> file.partition().get(0, String.class)).toList());
    added.forEach(commit::addFile);
    try {
      commit.commit();
    } catch (CommitStateUnknownException e) {
      requireNonNull(companion).refresh();
      if (documents().values().stream()
          .flatMap(document -> document.files().stream())
          .noneMatch(file -> file.file().location().equals(added.get(0).location()))) {
        throw PendingCommit.unknown(name, e);
      }
    }
  }

  /** Their files go at once, since conflicts quote the input. Only the current snapshot is read. */
  void remove(Collection<String> links) throws IOException {
    List<String> files = new ArrayList<>();
    for (String link : links) {
      requireNonNull(documents().get(link)).files().forEach(it -> files.add(it.file().location()));
    }
    replacing(links.stream().map(Listing::nameOf).toList()).commit();
    CatalogUtil.deleteFiles(requireNonNull(companion).io(), files, "document");
  }

  private OverwriteFiles replacing(List<String> names) {
    documents = null;
    return requireNonNull(companion)
        .newOverwrite()
        .overwriteByRowFilter(Expressions.in("document", names));
  }
}
