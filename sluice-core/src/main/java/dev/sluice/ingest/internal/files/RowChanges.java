package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.changes.internal.TaggedChanges;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TableWriter;
import dev.sluice.ingest.internal.debezium.BadEvents;
import dev.sluice.internal.json.JsonText;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies rows by their tags. An UPDATE_BEFORE belongs directly before its update, and is held back
 * until that comes. So is an UPDATE_AFTER that had none, in case the two come the other way round:
 * the next pair would then look like a change of key. The ingestion hears nothing of held rows, so
 * a later run reads them again.
 */
final class RowChanges {
  private static final ChangeTag[] TAGS = ChangeTag.values();
  private static final byte[][] TAG_NAMES =
      Arrays.stream(TAGS).map(tag -> tag.name().getBytes(UTF_8)).toArray(byte[][]::new);

  private final Ingestion ingestion;
  private final boolean stopsAtBadRows;
  private @Nullable Change loneUpdate;
  private @Nullable Change oldRow;

  /** A row. The writer is null, and the fault is not, if it is bad. */
  record Change(
      Position position,
      TextRecord text,
      ChangeTag tag,
      Buffer cells,
      @Nullable TableWriter writer,
      @Nullable SluiceException fault) {
    boolean isGood(ChangeTag wanted) {
      return tag == wanted && fault == null;
    }

    boolean hasKeyOf(Change other) {
      return writer != null
          && writer.equals(other.writer)
          && writer.haveSameKey(cells, other.cells);
    }
  }

  RowChanges(Ingestion ingestion, boolean stopsAtBadRows) {
    this.ingestion = ingestion;
    this.stopsAtBadRows = stopsAtBadRows;
  }

  /** The tag that is written so, with no quotes. */
  static ChangeTag tag(byte[] text, int from, int to) {
    for (int i = 0; i < TAGS.length; i++) {
      if (Arrays.equals(text, from, to, TAG_NAMES[i], 0, TAG_NAMES[i].length)) {
        return TAGS[i];
      }
    }
    if (from == to) {
      return ChangeTag.INSERT;
    }
    throw JsonText.bad(
        "the row has %1$s in %2$s. Tag each row INSERT, UPDATE, UPDATE_BEFORE, UPDATE_AFTER or DELETE, or say --change-column %2$s for the tags of other tools"
            .formatted(
                ValueText.quote(new String(text, from, to - from, UTF_8)), TaggedChanges.TAG));
  }

  /** Returns whether the row was written at once. Its text and cells need not last. */
  boolean accept(Change row) {
    boolean holds = oldRow != null || loneUpdate != null;
    boolean mustWait =
        row.fault() == null
            ? holds || row.tag() == ChangeTag.UPDATE_BEFORE || row.tag() == ChangeTag.UPDATE_AFTER
            : holds && !(stopsAtBadRows && oldRow != null) && BadEvents.isAboutEvent(row.fault());
    if (mustWait) {
      TextRecord text = row.text().copiedTo(new Buffer(0));
      Buffer cells = Buffer.of(row.cells().toByteArray());
      hold(new Change(row.position(), text, row.tag(), cells, row.writer(), row.fault()));
    }
    return !mustWait && apply(row, null);
  }

  private void hold(Change row) {
    Change old = oldRow;
    if (old != null && row.tag().isUpdate() && !isReversed(old, row)) {
      settle();
      applyPair(old, row);
      oldRow = null;
      return;
    } else if (old != null) {
      if (!stopsAtBadRows) {
        settle();
      }
      ingestion.reject(
          old.position(),
          old.text().place(),
          "nothing shows whether this UPDATE_BEFORE changes its key. Put each directly before its"
              + " UPDATE_AFTER",
          old.text().value());
      oldRow = null;
    }
    if (row.isGood(ChangeTag.UPDATE_BEFORE)) {
      oldRow = row;
      return;
    }
    settle();
    if (row.isGood(ChangeTag.UPDATE_AFTER)) {
      loneUpdate = row;
    } else {
      apply(row, null);
    }
  }

  private boolean isReversed(Change old, Change update) {
    return loneUpdate != null && old.hasKeyOf(loneUpdate) && !old.hasKeyOf(update);
  }

  /**
   * If the update is bad its old row stays. A writer takes only the columns that it was made for.
   */
  private void applyPair(Change old, Change update) {
    if (update.writer() == null || update.writer().equals(old.writer())) {
      apply(update, old.cells());
    } else {
      apply(old, null);
      apply(update, null);
    }
    ingestion.pass(old.position());
  }

  /** The input has ended, for now. An old row at its end goes on waiting for its update. */
  void settle() {
    Change update = loneUpdate;
    loneUpdate = null;
    if (update != null) {
      apply(update, null);
    }
  }

  /** The place of an UPDATE_BEFORE that is still waiting. */
  Optional<String> waiting() {
    return Optional.ofNullable(oldRow).map(row -> row.text().place());
  }

  /** Returns whether the row was good. */
  private boolean apply(Change row, @Nullable Buffer before) {
    SluiceException fault = row.fault();
    try {
      if (row.writer() != null && before != null) {
        row.writer().updateCells(row.position(), before, row.cells(), Set.of());
      } else if (row.writer() != null) {
        write(row.writer(), row.position(), row.tag(), row.cells());
      }
    } catch (SluiceException e) {
      fault = e;
    }
    if (fault != null) {
      BadEvents.report(ingestion, fault, row.position(), row.text().place(), row.text()::value);
    }
    return fault == null;
  }

  private static void write(TableWriter writer, Position position, ChangeTag tag, Buffer row) {
    switch (tag) {
      case INSERT -> writer.insertCells(position, row);
      case UPDATE, UPDATE_AFTER -> writer.updateCells(position, null, row, Set.of());
      case UPDATE_BEFORE, DELETE -> writer.deleteCells(position, row);
    }
  }
}
