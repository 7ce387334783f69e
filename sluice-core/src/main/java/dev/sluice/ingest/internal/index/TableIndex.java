package dev.sluice.ingest.internal.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.write.Places;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.rocksdb.DirectSlice;
import org.rocksdb.EnvOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.SstFileWriter;

/**
 * For each key of one table, the {@link Places} of its live rows at one snapshot. There are several
 * only if another writer has repeated a key.
 *
 * <p>Entries start with a digest of the table's UUID and its key's columns. The last is the stamp,
 * which names the snapshot, and has one more byte if no key has had several places. It arrives in
 * the same step as the keys, so a kill leaves a whole index of some snapshot.
 */
public final class TableIndex {
  private static final int PREFIX = 12;
  private static final byte KEYS = 0;
  private static final byte STAMP = 1;
  private static final byte END = 2;
  private static final byte[] NOWHERE = new byte[0];
  private static final int SHORT_ENTRY = 128;
  private static final long FILE_BYTES = 64 << 20;

  /** A seek costs about as much as this many steps. */
  private static final int STEPS_BEFORE_SEEKING = 4;

  private static final int TRY_STEPS_EVERY = 16;

  private final KeyIndex index;
  private final byte[] prefix;

  public TableIndex(KeyIndex index, String tableUuid, List<Integer> key) {
    this.index = index;
    this.prefix =
        Arrays.copyOf(Digests.sha256().digest((tableUuid + " " + key).getBytes(UTF_8)), PREFIX);
  }

  private byte[] bound(byte kind) {
    byte[] bound = Arrays.copyOf(prefix, PREFIX + 1);
    bound[PREFIX] = kind;
    return bound;
  }

  private byte[] entry(Slice key) {
    byte[] entry = Arrays.copyOf(prefix, PREFIX + 1 + key.length());
    System.arraycopy(key.array(), key.offset(), entry, PREFIX + 1, key.length());
    return entry;
  }

  /** Null if the index is empty, as it is of a table with no snapshot. */
  public @Nullable Long snapshot() throws IOException {
    byte[] stamp = stamp();
    return stamp == null ? null : Bytes.readLongBig(stamp, 0);
  }

  /** False only if no key has more than one place. */
  boolean mayRepeatKeys() throws IOException {
    byte[] stamp = stamp();
    return stamp != null && stamp.length == Long.BYTES;
  }

  private byte @Nullable [] stamp() throws IOException {
    try {
      return index.database.get(bound(STAMP));
    } catch (RocksDBException e) {
      throw index.failure(e);
    }
  }

  public byte[] find(Slice key) throws IOException {
    try {
      byte[] places = index.database.get(entry(key));
      return places == null ? NOWHERE : places;
    } catch (RocksDBException e) {
      throw index.failure(e);
    }
  }

  public void clear() throws IOException {
    try {
      if (snapshot() != null) {
        index.database.deleteRange(bound(KEYS), bound(END));
      }
    } catch (RocksDBException e) {
      throw index.failure(e);
    }
  }

  /** Gives up an index that has named rows that the table does not have. */
  public SluiceException wrong(TableIdentifier table) throws IOException {
    index.markDamaged();
    return new SluiceException(
        ErrorCode.SPILL_DAMAGED,
        "The key index does not agree with " + table + ". Run again, which rebuilds it.");
  }

  public Reader newReader() {
    return new Reader();
  }

  public Update newUpdate() {
    return new Update();
  }

  /** Looks keys up in ascending order, so that those in a gap of the index cost no call to it. */
  public final class Reader implements Closeable {
    private final org.rocksdb.Slice end = new org.rocksdb.Slice(bound(STAMP));
    private final ReadOptions options = new ReadOptions().setIterateUpperBound(end);
    private final RocksIterator entries = index.database.newIterator(options);
    private byte @Nullable [] current = NOWHERE;

    /** Whether steps reached the last key. */
    private boolean dense;

    private long lookups;

    public byte[] find(Slice key) throws IOException {
      int order = compare(key);
      if (order < 0) {
        lookups++;
        int most = dense || lookups % TRY_STEPS_EVERY == 0 ? STEPS_BEFORE_SEEKING : 0;
        for (int steps = 0; order < 0 && steps < most && entries.isValid(); steps++) {
          entries.next();
          read();
          order = compare(key);
        }
        dense = order >= 0;
      }
      if (order < 0) {
        entries.seek(entry(key));
        read();
        order = compare(key);
      }
      return order == 0 ? entries.value() : NOWHERE;
    }

    private int compare(Slice key) {
      if (current == null) {
        return 1;
      }
      return current.length == 0
          ? -1
          : Arrays.compareUnsigned(
              current,
              PREFIX + 1,
              current.length,
              key.array(),
              key.offset(),
              key.offset() + key.length());
    }

    private void read() throws IOException {
      current = entries.isValid() ? entries.key() : null;
      try {
        if (current == null) {
          entries.status();
        }
      } catch (RocksDBException e) {
        throw index.failure(e);
      }
    }

    @Override
    public void close() {
      entries.close();
      options.close();
      end.close();
    }
  }

  /** Changes that take effect together or not at all. */
  public final class Update implements Closeable {
    private final EnvOptions environment = new EnvOptions();
    private final List<String> files = Collections.synchronizedList(new ArrayList<>());
    private final Range own = new Range();
    private volatile boolean repeatsKeys;

    /** Keys come in ascending order. No places removes the key. */
    public void put(Slice key, Slice places) throws IOException {
      own.put(key, places);
    }

    /** For another thread, and keys that no other range has between its own. */
    public Range newRange() {
      return new Range();
    }

    /** Makes it the index of this snapshot, at the next {@link KeyIndex#takeOffered}. */
    public void offer(long snapshotId) throws IOException {
      int length = repeatsKeys || mayRepeatKeys() ? Long.BYTES : Long.BYTES + 1;
      try {
        own.writer().put(bound(STAMP), ByteBuffer.allocate(length).putLong(snapshotId).array());
      } catch (RocksDBException e) {
        throw index.failure(e);
      }
      own.finish();
      index.offer(files);
      files.clear();
    }

    @Override
    public void close() throws IOException {
      own.close();
      environment.close();
      for (String unused : files) {
        Files.deleteIfExists(Path.of(unused));
      }
    }

    /** Writes some of the changes to files of their own. For one thread. */
    public final class Range implements Closeable {
      // RocksDB would copy arrays twice, and ask the JVM about a buffer at each call.
      private final ByteBuffer shortKey = ByteBuffer.allocateDirect(SHORT_ENTRY).put(bound(KEYS));
      private final ByteBuffer onePlace = ByteBuffer.allocateDirect(Places.BYTES);
      private final DirectSlice keySlice = new DirectSlice(shortKey, SHORT_ENTRY);
      private final DirectSlice placeSlice = new DirectSlice(onePlace, Places.BYTES);
      private int keyLength = -1;
      private @Nullable SstFileWriter file;
      private long bytes;

      /** As {@link Update#put}. */
      public void put(Slice key, Slice places) throws IOException {
        try {
          if (places.length() == 0) {
            writer().delete(entry(key));
          } else if (places.length() == Places.BYTES && key.length() < SHORT_ENTRY - PREFIX) {
            shortKey.put(PREFIX + 1, key.array(), key.offset(), key.length());
            onePlace.put(0, places.array(), places.offset(), Places.BYTES);
            if (key.length() != keyLength) {
              keyLength = key.length();
              keySlice.setLength(PREFIX + 1 + keyLength);
            }
            writer().put(keySlice, placeSlice);
          } else {
            writer().put(entry(key), places.toByteArray());
          }
        } catch (RocksDBException e) {
          throw index.failure(e);
        }
        if (places.length() > Places.BYTES) {
          repeatsKeys = true;
        }
        bytes += key.length() + places.length();
        if (bytes > FILE_BYTES) {
          finish();
        }
      }

      private SstFileWriter writer() throws RocksDBException {
        if (file == null) {
          String path = index.newFile().toString();
          files.add(path);
          file = new SstFileWriter(environment, index.options);
          file.open(path);
        }
        return file;
      }

      /** Ends the open file, if there is one. */
      public void finish() throws IOException {
        try (SstFileWriter full = file) {
          file = null;
          bytes = 0;
          if (full != null) {
            full.finish();
          }
        } catch (RocksDBException e) {
          throw index.failure(e);
        }
      }

      @Override
      public void close() {
        if (file != null) {
          file.close();
        }
        keySlice.close();
        placeSlice.close();
      }
    }
  }
}
