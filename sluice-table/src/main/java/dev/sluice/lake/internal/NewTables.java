package dev.sluice.lake.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.TableNames;
import dev.sluice.internal.io.Failures;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;

/** Starts tables in any catalog, so that no name can choose where their files go. */
public final class NewTables {
  /**
   * Is {@code true} in the tables that Sluice has created, whose snapshots it may expire unasked.
   */
  private static final String CREATED = "sluice.created";

  /** What would end a folder's name or a location, or climb out of one. */
  private static final Pattern UNSAFE = Pattern.compile("(?s)\\.{1,2}|.*[/\\\\?#%\\p{Cntrl}].*");

  private static final Schema ANY_SCHEMA =
      new Schema(Types.NestedField.optional(1, "any", Types.IntegerType.get()));

  private NewTables() {}

  public static boolean wasCreatedBySluice(Table table) {
    return PropertyUtil.propertyAsBoolean(table.properties(), CREATED, false);
  }

  /** Most catalogs want the namespace before they will even plan a table, so it is made now. */
  public static Catalog.TableBuilder builder(Catalog catalog, TableIdentifier name, Schema schema) {
    return placed(catalog, name, schema)
        .withProperty(CREATED, "true")
        .withProperty(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true");
  }

  private static Catalog.TableBuilder placed(Catalog catalog, TableIdentifier name, Schema schema) {
    if (LocalWarehouse.isLocal(catalog)) {
      return catalog.buildTable(name, schema);
    }
    List<String> names = TableNames.parts(name);
    if (RemoteCatalogs.hasNarrowNames(catalog)
        && !names.stream().allMatch(part -> part.matches("[a-z0-9_]+"))) {
      throw refusal(
          "Glue takes only small letters, digits and underscores in names, and so not "
              + ValueText.quote(name.toString())
              + ". Choose another");
    }
    createNamespace(catalog, name.namespace());
    Catalog.TableBuilder builder = catalog.buildTable(name, schema);
    if (catalog instanceof RESTCatalog && names.stream().noneMatch(UNSAFE.asMatchPredicate())) {
      return builder;
    }
    String location;
    try {
      // The real schema may need a format that the caller has yet to set.
      location = catalog.buildTable(name, ANY_SCHEMA).createTransaction().table().location();
    } catch (ValidationException e) {
      throw refusal(
          Failures.reason(e) + ". Say where new tables go, with --warehouse s3://BUCKET/PREFIX");
    }
    if (location.startsWith(RemoteCatalogs.NO_WAREHOUSE)) {
      throw refusal("The catalog does not know where new tables go. Say so with --warehouse");
    }
    String safe = withSafeFolders(location, names);
    return safe.equals(location) ? builder : builder.withLocation(safe);
  }

  /** Catalogs put the names into the location as they are, the table's last. */
  private static String withSafeFolders(String location, List<String> names) {
    String head = location;
    StringBuilder tail = new StringBuilder();
    for (int at = names.size() - 1; at >= 0; at--) {
      String name = names.get(at);
      int start = head.lastIndexOf("/" + name);
      if (start >= 0 && UNSAFE.matcher(name).matches()) {
        tail.insert(
            0, "/" + LocalWarehouse.folder(name) + head.substring(start + 1 + name.length()));
        head = head.substring(0, start);
      }
    }
    return head + tail;
  }

  private static SluiceException refusal(String message) {
    return new SluiceException(ErrorCode.INVALID_ARGUMENT, message + ".");
  }

  /** Creates it, and those that it is in, unless they exist. */
  public static void createNamespace(Catalog catalog, Namespace namespace) {
    if (catalog instanceof SupportsNamespaces namespaces
        && !namespace.isEmpty()
        && !namespaces.namespaceExists(namespace)) {
      if (!LocalWarehouse.isLocal(catalog)) {
        createNamespace(
            catalog, Namespace.of(Arrays.copyOf(namespace.levels(), namespace.length() - 1)));
      }
      try {
        namespaces.createNamespace(namespace);
      } catch (RuntimeException e) {
        // Catalogs report in different ways that another writer has just created it.
        if (!namespaces.namespaceExists(namespace)) {
          throw e;
        }
      }
    }
  }
}
