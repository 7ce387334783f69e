package dev.sluice.ingest.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SchemaPolicy;
import dev.sluice.ingest.SourceTable;
import dev.sluice.internal.io.Json;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A table as the thread that takes events sees it: ahead of the lake by up to two batches. */
final class OpenTable {
  final TableIdentifier name;
  final Throttle throttle;

  private final IngestContext context;
  private final Checkpoints checkpoints;
  private final IngestSettings.Shapes shapes;

  /** By lane, the last event that the table had when it was opened. */
  private final Map<String, Position> replayed = new HashMap<>();

  private final Map<String, Position> applied = new HashMap<>();
  private @Nullable TableClaim claim;
  private @Nullable SluiceException doubt;
  private Schema schema = new Schema();
  private PartitionSpec spec = PartitionSpec.unpartitioned();
  private Hold.Shape shape = Hold.Shape.UNKNOWN;
  private boolean hasRows;
  private boolean checked;

  /** The binding that the last event used. */
  @Nullable Binding current;

  /** Whether batches keep track of the keys that they write. */
  boolean notesKeys;

  OpenTable(
      IngestContext context,
      Checkpoints checkpoints,
      TableIdentifier name,
      Throttle throttle,
      boolean anew)
      throws IOException {
    this.context = context;
    this.checkpoints = checkpoints;
    this.name = name;
    this.throttle = throttle;
    this.shapes =
        name.equals(context.settings().deadLetter())
            ? context.settings().shapes().withNothingSaid()
            : context.settings().shapes();
    Checkpoints.Reached reached = checkpoints.saved().tables().get(Checkpoints.keyOf(name));
    if (context.lake().find(name).isPresent()) {
      adopt(TableClaim.take(context, checkpoints, name, anew));
    } else if (reached != null && reached.batches() > 0) {
      doubt = TableClaim.outOfStep(name, "was dropped or renamed");
    }
    // Dead letters that someone has cleared away are no loss.
    if (anew || name.equals(context.settings().deadLetter())) {
      doubt = null;
    }
  }

  private void adopt(Table table) throws IOException {
    TableClaim taken = new TableClaim(context, checkpoints, name, table);
    claim = taken;
    doubt = taken.doubt(table).orElse(null);
    spec = table.spec();
    schema = table.schema();
    hasRows = TableClaim.hasRows(table);
    List<Integer> own = KeyColumns.ofTable(table);
    List<Integer> remembered = taken.hold().shape().key();
    boolean keeps =
        own.isEmpty()
            ? remembered.stream().allMatch(id -> schema.findField(id) != null)
            : Set.copyOf(own).equals(Set.copyOf(remembered));
    shape = new Hold.Shape(keeps ? remembered : own, taken.hold().shape().types());
    Marker last = taken.hold().last();
    if (last != null) {
      last.positions().forEach(position -> replayed.put(position.lane(), position));
      applied.putAll(replayed);
    }
    throttle.follow(table);
  }

  boolean exists() {
    return claim != null;
  }

  TableClaim claim() {
    return requireNonNull(claim);
  }

  Hold.Shape shape() {
    return shape;
  }

  Schema schema() {
    return schema;
  }

  /** Whether the table has this event already. Refuses a table whose marker cannot be believed. */
  boolean has(@Nullable Position position) {
    if (doubt != null) {
      throw doubt;
    } else if (position == null) {
      return false;
    }
    Position last = applied.get(position.lane());
    if (last == null || position.isAfter(last)) {
      return false;
    }
    Position earlier = replayed.get(position.lane());
    if (earlier == null || position.isAfter(earlier)) {
      throw new SluiceException(
          ErrorCode.SOURCE_FAILED,
          "The source gave %s the event at %s after the one at %s. Run again."
              .formatted(name, position, last));
    }
    return true;
  }

  Position lastApplied(String lane) {
    return requireNonNull(applied.get(lane));
  }

  void applied(@Nullable Position position, boolean leavesRows) {
    hasRows |= leavesRows;
    if (position != null) {
      applied.put(position.lane(), position);
    }
  }

  void truncated(boolean anew) {
    if (anew && hasRows) {
      context.progress().note("Emptying " + name + ", to fill it anew.");
    }
    hasRows = false;
    shape = shape.emptied();
    if (anew) {
      doubt = null;
    }
  }

  /** The positions for the next marker. */
  List<Position> positions() {
    Map<String, Position> stored = checkpoints.stored().positions();
    applied
        .values()
        .removeIf(
            position ->
                stored.containsKey(position.lane())
                    && !position.isAfter(stored.get(position.lane())));
    return List.copyOf(applied.values());
  }

  /** Creates or changes the table so that it takes the source's rows. */
  Binding bind(SourceTable source, Intake intake) throws IOException {
    has(null);
    TableSetup setup = new TableSetup(source, shapes);
    if (claim == null) {
      create(setup, intake);
    } else if (!checked) {
      setup.check(context.lake().table(name));
    }
    checked = true;
    for (int attempt = 1; ; attempt++) {
      try {
        evolve(setup, intake);
        List<Integer> key = chooseKey(setup, intake);
        RowMapping mapping = RowMapping.byName(source.schema(), schema);
        shape =
            new Hold.Shape(
                key,
                source.columns() == SourceTable.Columns.OBSERVED
                    ? shape.types()
                    : SchemaPlan.typesOf(
                        source, schema, mapping, id -> hasRows && shape.mayHaveValues(id)));
        return new Binding(source, schema, key, mapping, new PartitionCheck(schema, spec));
      } catch (CommitFailedException | CommitStateUnknownException e) {
        if (attempt == PropertySwap.ATTEMPTS) {
          throw PropertySwap.gaveUp(name, e instanceof CommitFailedException ? null : e);
        }
        PropertySwap.pause(attempt);
      }
    }
  }

  private void create(TableSetup setup, Intake intake) throws IOException {
    try {
      adopt(
          setup.create(
              context.lake(),
              Map.of(TableClaim.property(context), Json.text(TableClaim.firstHold(checkpoints)))));
      if (doubt != null) {
        // It replaces one that the checkpoint knows, and needs a marker even if it gets no rows.
        doubt = null;
        intake.batch().truncate(this, true);
      }
    } catch (AlreadyExistsException e) {
      throw new SluiceException(
          ErrorCode.COMMIT_CONFLICT, "Another writer has just created " + name + ". Run again.", e);
    } catch (CommitStateUnknownException e) {
      throw PropertySwap.gaveUp(name, e);
    }
  }

  private void evolve(TableSetup setup, Intake intake) throws IOException {
    SchemaPolicy policy = context.settings().policy();
    Supplier<SchemaPlan> planning = () -> setup.plan(schema, shape, policy, hasRows);
    try {
      if (!planning.get().changesTable()) {
        return;
      }
    } catch (SluiceException e) {
      LoggerFactory.getLogger(OpenTable.class)
          .debug("Looking at {} afresh before refusing", name, e);
    }
    Table table = context.lake().table(name);
    claim().checkHeld(table);
    schema = table.schema();
    SchemaPlan plan = planning.get();
    if (plan.replacesColumns()) {
      intake.flush();
      table.refresh();
    }
    if (plan.changesTable()) {
      plan.apply(table);
      schema = table.schema();
    }
  }

  private List<Integer> chooseKey(TableSetup setup, Intake intake) throws IOException {
    List<Integer> held =
        shape.key().stream().allMatch(id -> schema.findField(id) != null) ? shape.key() : List.of();
    List<Integer> wanted = setup.key(schema);
    if (held.equals(shape.key())
        && ((wanted.isEmpty() && !setup.knowsKey())
            || Set.copyOf(wanted).equals(Set.copyOf(held)))) {
      return held;
    } else if (hasRows && !held.isEmpty()) {
      throw new SluiceException(
          setup.userNamedKey() ? ErrorCode.TABLE_MISMATCH : ErrorCode.SNAPSHOT_NEEDED,
          "%1$s has the key %2$s, but %3$s %4$s. Keep the table's with --key, or from a database run with --resnapshot %1$s."
              .formatted(
                  name,
                  names(held),
                  setup.userNamedKey() ? "--key is" : "its source has",
                  names(wanted)));
    }
    intake.flush();
    if (!hasRows) {
      Table table = context.lake().table(name);
      UpdateSchema update = table.updateSchema().allowIncompatibleChanges();
      names(wanted).forEach(update::requireColumn);
      schema.identifierFieldIds().stream()
          .filter(id -> !wanted.contains(id))
          .map(schema::findColumnName)
          .forEach(update::makeColumnOptional);
      update.setIdentifierFields(names(wanted)).commit();
      schema = table.schema();
    }
    return wanted;
  }

  private List<String> names(List<Integer> ids) {
    return ids.stream().map(schema::findColumnName).toList();
  }
}
