package dev.sluice.cdc.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.jspecify.annotations.Nullable;

/** Gives a connector the offset that was kept in the lake. Debezium makes it by its name. */
public final class SavedOffset extends MemoryOffsetBackingStore {
  static final String PROPERTY = "offset.storage.saved";

  private @Nullable String json;

  @Override
  public void configure(WorkerConfig config) {
    json = (String) config.originals().get(PROPERTY);
  }

  /** A connector to a database has one partition, so every key gets the same answer. */
  @Override
  public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
    Map<ByteBuffer, ByteBuffer> found = new HashMap<>();
    for (ByteBuffer key : keys) {
      found.put(key, json == null ? null : ByteBuffer.wrap(json.getBytes(UTF_8)));
    }
    return CompletableFuture.completedFuture(found);
  }

  @Override
  public Set<Map<String, Object>> connectorPartitions(String connector) {
    return Set.of();
  }
}
