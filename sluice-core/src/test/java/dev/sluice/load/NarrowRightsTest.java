package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.testkit.lake.Housekeeping;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Loads through a catalog that refuses the namespace {@code _sluice}, or more. */
class NarrowRightsTest extends LakeTest {
  private static final Namespace STATE = Namespace.of("_sluice");

  private Consumer<TableIdentifier> atTable = name -> {};
  private Consumer<Namespace> atNewNamespace = name -> {};
  private JdbcCatalog guarded;
  private Path first;
  private Path second;

  @BeforeEach
  void guard() {
    guarded =
        new JdbcCatalog(properties -> new LocalFileIO(), null, true) {
          @Override
          protected TableOperations newTableOps(TableIdentifier name) {
            atTable.accept(name);
            return super.newTableOps(name);
          }

          @Override
          public void createNamespace(Namespace name, Map<String, String> properties) {
            atNewNamespace.accept(name);
            super.createNamespace(name, properties);
          }
        };
    guarded.initialize(
        "test",
        Map.of(
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            "file://" + folder.resolve("tables")));
    lake = Lake.of(guarded);
    first = file("a.csv", "id", "1", "x");
    second = file("b.csv", "id", "2");
  }

  @AfterEach
  void closeGuarded() {
    guarded.close();
  }

  private void failInState(RuntimeException failure) {
    atTable =
        name -> {
          if (name.namespace().equals(STATE)) {
            throw failure;
          }
        };
  }

  private static LoadRequest.Builder lenient(Path... inputs) {
    return request(inputs).schema("id long").maxErrors(1);
  }

  private Resources resources() {
    return new Resources(MemoryBudget.of(memory), 1, spill());
  }

  private void createByHand() {
    guarded.createTable(
        TABLE, new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));
  }

  private void loadsOnceAndKeepsConflicts() {
    load(lenient(first));
    Housekeeping.removeUnreferenced(table());
    LoadRequest.Builder both = lenient(first, second);
    assertThat(new Loader(lake, resources()).preview(both.build(), Progress.NONE).filesSkipped())
        .hasSize(1);
    load(both);
    assertThat(rows()).containsExactly("1", "2");
    assertThat(conflicts()).hasSize(1);
    assertThat(lake.tables(TABLE.namespace())).containsExactly(TABLE);
  }

  @Test
  void rightsOnTheTablesNamespaceAreEnough() {
    failInState(new ForbiddenException("No rights"));
    loadsOnceAndKeepsConflicts();

    // Someone with every right finds the same records, also under the table's new name.
    atTable = name -> {};
    TableIdentifier renamed = TableIdentifier.of("other", "renamed");
    guarded.createNamespace(renamed.namespace());
    guarded.renameTable(TABLE, renamed);
    Housekeeping.removeUnreferenced(lake.table(renamed));
    assertThat(load(LoadRequest.into(renamed).input(first).input(second)).filesLoaded()).isEmpty();
    assertThat(lake.tables(STATE)).isEmpty();
  }

  @Test
  void theCatalogMayRejectTheNamespacesName() {
    atNewNamespace =
        name -> {
          if (name.equals(STATE)) {
            throw new BadRequestException("A name must start with a letter");
          }
        };
    createByHand();
    loadsOnceAndKeepsConflicts();
  }

  @Test
  void anOutageIsNotTakenForARefusal() {
    createByHand();
    failInState(new ServiceUnavailableException("Later"));
    refused(ErrorCode.IO_ERROR, lenient(first));
  }

  @Test
  void rightsOnTheTableAloneAreRefusedBeforeAnyWork() {
    createByHand();
    atTable =
        name -> {
          if (!name.equals(TABLE)) {
            throw new ForbiddenException("No rights");
          }
        };
    assertThat(conflicts()).isEmpty();
    assertThat(refused(ErrorCode.LAKE_REFUSED, lenient(first)))
        .contains("create tables in the namespace _sluice or db");
    assertThat(stages).isEmpty();
    failInState(new ForbiddenException("No rights"));
    loadsOnceAndKeepsConflicts();
  }

  @Test
  void recordsOutOfReachStopALoadButNotMaintenance() {
    load(lenient(first));
    load(lenient(second));
    failInState(new ForbiddenException("No rights"));
    assertThat(refused(ErrorCode.LAKE_REFUSED, lenient(first))).contains("_sluice.loads_db_t_");
    MaintenanceOptions options = MaintenanceOptions.builder().keepSnapshots(Duration.ZERO).build();
    assertThat(
            new Maintainer(lake, resources(), folder.resolve("state"))
                .maintain(TABLE, options, Progress.NONE)
                .snapshotsExpired())
        .isPositive();
  }
}
