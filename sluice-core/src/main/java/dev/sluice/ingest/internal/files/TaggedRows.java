package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.changes.internal.TaggedChanges;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.ingest.internal.debezium.BadEvents;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.ValueText;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies rows by their tags. An UPDATE_BEFORE deletes its key if an update comes after it, and is
 * dropped otherwise. Until that is known it is held back, with any rows that follow it. The
 * ingestion hears nothing of held rows, so a later run reads them again.
 */
final class TaggedRows {
  static final int MOST_HELD = 10_000;

  private static final int MOST_HELD_BYTES = 4 << 20;
  private static final ChangeTag[] TAGS = ChangeTag.values();
  private static final byte[][] TAG_NAMES =
      Arrays.stream(TAGS).map(tag -> tag.name().getBytes(UTF_8)).toArray(byte[][]::new);

  private final Ingestion ingestion;
  private final Buffer cells = new Buffer(0);
  private final Deque<Held> held = new ArrayDeque<>();
  private long heldBytes;

  /** A row that is held back. The writer is null, and the fault is not, if it is bad. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Held(
      Position position,
      String place,
      byte[] bytes,
      ChangeTag tag,
      Buffer cells,
      @Nullable CellWriter writer,
      @Nullable SluiceException fault) {
    boolean isOldRow() {
      return tag == ChangeTag.UPDATE_BEFORE && fault == null;
    }
  }

  TaggedRows(Ingestion ingestion) {
    this.ingestion = ingestion;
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
        "the row has %s in %s. Tag each row INSERT, UPDATE, UPDATE_BEFORE, UPDATE_AFTER or DELETE"
            .formatted(
                ValueText.quote(new String(text, from, to - from, UTF_8)), TaggedChanges.TAG));
  }

  void accept(Position position, Row row) {
    ChangeTag tag = ChangeTag.INSERT;
    CellWriter writer = null;
    SluiceException fault = null;
    try {
      tag = row.scan();
      writer = row.encode(cells);
      if (held.isEmpty() && tag != ChangeTag.UPDATE_BEFORE) {
        write(writer, position, tag, cells);
        return;
      }
    } catch (SluiceException e) {
      if (held.isEmpty() || !BadEvents.isAboutEvent(e)) {
        BadEvents.report(ingestion, e, position, row.place(), row::bytes);
        return;
      }
      fault = e;
    }
    Buffer copy = new Buffer(cells.size());
    copy.add(cells);
    hold(new Held(position, row.place(), row.bytes(), tag, copy, writer, fault));
  }

  private void hold(Held row) {
    if (row.tag().isUpdate()
        && held.size() == 1
        && (row.writer() == null || row.writer().equals(held.getFirst().writer()))) {
      // If the update is bad its old row must stay, in the lake and for the next run.
      apply(row, held.getFirst().cells());
      ingestion.pass(take().position());
      return;
    }
    held.add(row);
    heldBytes += row.bytes().length;
    if (row.tag().isUpdate()) {
      while (!held.isEmpty()) {
        apply(take(), null);
      }
    }
    while (held.size() > 1 && (held.size() > MOST_HELD || heldBytes > MOST_HELD_BYTES)) {
      Held first = take();
      ingestion.reject(
          first.position(),
          first.place(),
          "no update follows this UPDATE_BEFORE within 10,000 rows or 4 MiB. Write each just before"
              + " its UPDATE_AFTER",
          first.bytes());
      while (!held.isEmpty() && !held.getFirst().isOldRow()) {
        apply(take(), null);
      }
    }
  }

  private Held take() {
    Held first = held.remove();
    heldBytes -= first.bytes().length;
    return first;
  }

  /**
   * The input has ended, for now. Only old rows at its very end go on waiting for their updates.
   */
  void settle() {
    long others = held.stream().filter(row -> !row.isOldRow()).count();
    List<Position> dropped = new ArrayList<>();
    while (others > 0) {
      Held first = take();
      if (first.isOldRow()) {
        dropped.add(first.position());
      } else {
        apply(first, null);
        others--;
      }
    }
    dropped.forEach(ingestion::pass);
  }

  private void apply(Held row, @Nullable Buffer before) {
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
      BadEvents.report(ingestion, fault, row.position(), row.place(), row::bytes);
    }
  }

  private static void write(CellWriter writer, Position position, ChangeTag tag, Buffer row) {
    switch (tag) {
      case INSERT -> writer.insertCells(position, row);
      case UPDATE, UPDATE_AFTER -> writer.updateCells(position, null, row, Set.of());
      case UPDATE_BEFORE, DELETE -> writer.deleteCells(position, row);
    }
  }
}
