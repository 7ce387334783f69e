package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.KeyChanges;
import dev.sluice.ingest.internal.index.KeyIndex;
import dev.sluice.ingest.internal.index.TableIndex;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.spill.SpillArea;
import dev.sluice.internal.write.Places;
import dev.sluice.internal.write.Versions;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A shard of the key index. At a barrier it catches up with the round's snapshots, and finds the
 * rows that the round's keys replace: those in the index, and the round's own earlier versions. The
 * keys and places are also kept in the lake, for a committer that meets a later snapshot.
 *
 * <p>The index follows only what is committed, and lasts as long as the subtask.
 */
public final class IndexStage implements Stage {
  private final IngestContext context;
  private final Outbox out;
  private final Counts counts;
  private final Closer closer = new Closer();
  private final List<Notes.Round> rounds = new ArrayList<>();
  private final Inbox keys;
  private final Inbox changes;
  private @Nullable KeyIndex indexes;
  private long since;

  public IndexStage(IngestContext context, Outbox out, Counts counts) {
    this.context = context;
    this.out = out;
    this.counts = counts;
    this.keys = closer.add(new Inbox(context, context.percent(38), counts));
    this.changes = closer.add(new Inbox(context, context.percent(38), counts));
  }

  @Override
  public void accept(Entry entry) throws IOException {
    switch (entry.kind()) {
      case KEY -> keys.add(entry);
      case CHANGE -> changes.add(entry);
      case ROUND -> rounds.add(entry.note(Notes.Round.class));
      default -> throw entry.unexpected();
    }
  }

  private KeyIndex indexes() throws IOException {
    if (indexes == null) {
      SpillArea area = SpillArea.scratch(context.resources().spillDirectory());
      closer.add(area::delete);
      closer.add(context.reserve(context.percent(16), "the key index"));
      indexes =
          closer.add(
              new KeyIndex(Files.createDirectories(area.resolve("keys")), context.percent(16)));
    }
    return indexes;
  }

  private TableIndex index(Notes.Share share) throws IOException {
    return new TableIndex(indexes(), share.table().uuid(), share.table().key());
  }

  @Override
  public void barrier(long checkpoint) throws IOException {
    for (Notes.Round round : rounds) {
      for (Notes.Share share : round.shares()) {
        if (share.looksUp()) {
          catchUp(share, round.idOf(share));
        }
      }
      if (indexes != null) {
        indexes.takeOffered();
      }
      try (SpillFile spill = new SpillFile(context, round)) {
        for (Notes.Share share : round.shares()) {
          if (keys.has(share.table().id())) {
            findReplaced(round, share, spill.entries());
            spill.endTable(share.table(), /* deletes= */ false, out);
          }
        }
      }
      since = round.until();
    }
    rounds.clear();
    keys.clear();
    changes.clear();
    out.flush();
  }

  private void catchUp(Notes.Share share, long id) throws IOException {
    TableIndex index = index(share);
    if (share.indexed() == null) {
      index.clear();
    } else if (!share.indexed().equals(index.snapshot())) {
      throw index.wrong(share.table().name());
    }
    if (share.needsScan()) {
      try (TableIndex.Update update = index.newUpdate()) {
        if (changes.has(id)) {
          KeyChanges.merge(
              share.table().name().toString(), changes.sorted(), changes.prefix(id), index, update);
        }
        update.offer(requireNonNull(share.base()));
      }
    }
  }

  private void findReplaced(Notes.Round round, Notes.Share share, Outbox spill) throws IOException {
    long table = share.table().id();
    byte[] prefix = keys.prefix(table);
    Buffer current = new Buffer(0);
    int newestSender = 0;
    Buffer detail = new Buffer(0);
    detail.addLongBig(table);
    detail.add(0);
    ObjIntConsumer<Slice> replace =
        (place, own) -> {
          detail.array()[Long.BYTES] = (byte) own;
          out.add(
              out.groupOf(Bytes.readLongBig(place.array(), place.offset())),
              Entry.Kind.PLACE,
              round.number(),
              place,
              Outbox.all(detail));
          spill.add(0, Entry.Kind.PLACE, round.number(), place, Outbox.all(detail));
        };
    try (ExternalSorter.EntryIterator entries = keys.sorted().newIterator();
        TableIndex.Reader reader = share.looksUp() ? index(share).newReader() : null) {
      for (boolean more = entries.seek(prefix);
          more && entries.key().startsWith(prefix);
          more = entries.next()) {
        Slice versioned = entries.key();
        Slice value = entries.value();
        long barrier = Bytes.readLongBig(value.array(), value.offset());
        if (barrier < since
            || barrier >= round.until()
            || Router.stampOf(versioned.array(), versioned.offset() + versioned.length(), true)
                < share.news().truncatedAt()) {
          continue;
        }
        Slice key =
            Slice.of(
                versioned.array(),
                versioned.offset() + prefix.length,
                versioned.length() - prefix.length - Router.VERSION_BYTES);
        int sender = Versions.sender(versioned.array(), versioned.offset() + versioned.length());
        if (!current.holds(key.array(), key.offset(), key.length())) {
          current.set(key.array(), key.offset(), key.length());
          newestSender = sender;
          counts.rows.incrementAndGet();
          spill.add(0, Entry.Kind.KEY, table, key, Outbox.NOTHING);
          byte[] earlier = reader == null ? new byte[0] : reader.find(key);
          for (int at = 0; at < earlier.length; at += Places.BYTES) {
            replace.accept(Slice.of(earlier, at, Places.BYTES), 0);
          }
        } else {
          Versions.checkSameSender(share.table().name(), newestSender, sender);
          if (value.length() > Long.BYTES) {
            replace.accept(Slice.of(value.array(), value.offset() + Long.BYTES, Places.BYTES), 1);
          }
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
