package dev.sluice.ingest.internal.parallel;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.internal.Checkpoints;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.internal.io.Bytes;
import dev.sluice.lake.internal.NewFiles;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file in the lake with entries that a committer may need, one table after another. Each packet
 * follows its length and its CRC-32C. It lies among the data files of the source's own table, where
 * a clean-up of orphans finds those of failed attempts.
 */
final class SpillFile implements Closeable {
  private final IngestContext context;
  private final long round;
  private final Content content;
  private final Outbox entries = new Outbox(1, this::write);
  private @Nullable Open open;
  private long tableStart;
  private long size;

  /** It holds the table, since a REST catalog closes the storage of one that nothing holds. */
  private record Open(Table table, String location, DataOutputStream out) {}

  /** What a file's entries are. */
  enum Content {
    /** Each key of the round, and after it the places that it replaces. */
    KEYS,

    /** Some of those keys again, each with its places in the base and with versions of it. */
    VERSIONS,

    /** The delete files that the round adds, and those that they replace. */
    DELETES;

    List<Messages.Spilled> among(List<Messages.Spilled> stretches) {
      return stretches.stream().filter(stretch -> stretch.content() == this).toList();
    }
  }

  /** What is done with each entry. */
  interface Work {
    void run(Entry entry) throws IOException;
  }

  SpillFile(IngestContext context, Messages.Round round, Content content) {
    this.content = content;
    this.context = context;
    this.round = round.number();
  }

  Outbox entries() {
    return entries;
  }

  private void write(byte[] packet) {
    if (open == null) {
      Table table = Checkpoints.table(context);
      OutputFile file = NewFiles.unlisted(table).inData(".spill");
      open =
          new Open(
              table,
              file.location(),
              new DataOutputStream(new BufferedOutputStream(file.create())));
    }
    try {
      open.out().writeInt(packet.length);
      open.out().writeInt(checksum(packet));
      open.out().write(packet);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    size += 2 * Integer.BYTES + packet.length;
  }

  private static int checksum(byte[] packet) {
    CRC32C crc = new CRC32C();
    crc.update(packet);
    return (int) crc.getValue();
  }

  /** Tells the committer where the entries since the last table are. */
  void endTable(Messages.TableRef table, Outbox notes) {
    entries.flush();
    if (open != null && size > tableStart) {
      notes.note(
          0,
          Entry.Kind.SPILLED,
          new Messages.Spilled(
              round,
              table.id(),
              content == Content.DELETES,
              content == Content.VERSIONS,
              open.location(),
              tableStart,
              size));
      tableStart = size;
    }
  }

  static void read(IngestContext context, List<Messages.Spilled> stretches, Work work)
      throws IOException {
    if (!stretches.isEmpty()) {
      Table home = Checkpoints.table(context);
      for (Messages.Spilled stretch : stretches) {
        read(home, stretch, work);
      }
    }
  }

  private static void read(Table home, Messages.Spilled stretch, Work work) throws IOException {
    try (SeekableInputStream file = home.io().newInputFile(stretch.location()).newStream()) {
      file.seek(stretch.from());
      DataInputStream in = new DataInputStream(new BufferedInputStream(file));
      for (long at = stretch.from(); at < stretch.to(); ) {
        int length = in.readInt();
        int expected = in.readInt();
        byte[] packet =
            in.readNBytes(Bytes.clamp(Math.min(length, stretch.to() - at), 0, Integer.MAX_VALUE));
        if (packet.length != length || length == 0 || checksum(packet) != expected) {
          throw lost(stretch, null);
        }
        at += 2 * Integer.BYTES + length;
        for (Entry entry = new Entry(packet); entry.next(); ) {
          work.run(entry);
        }
      }
    } catch (NotFoundException | EOFException e) {
      throw lost(stretch, e);
    }
  }

  private static SluiceException lost(Messages.Spilled stretch, @Nullable Throwable cause) {
    return new SluiceException(
        ErrorCode.STATE_STALE,
        stretch.location()
            + ", which a checkpoint needs, is gone or damaged. Put it back, or start the job"
            + " without state.",
        cause);
  }

  @Override
  public void close() throws IOException {
    if (open != null) {
      open.out().close();
    }
  }
}
