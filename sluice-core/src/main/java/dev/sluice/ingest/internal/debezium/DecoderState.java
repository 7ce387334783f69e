package dev.sluice.ingest.internal.debezium;

import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.internal.LakeView;
import dev.sluice.ingest.internal.Rejections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What decoding must remember of the events so far, for each of a source's {@link Streams}. The
 * source keeps it in its checkpoint, so after a crash it fits the events that are read again.
 */
public final class DecoderState {
  final Streams streams;
  final LakeView lake;
  final Rejections rejections;

  private final Map<String, OfStream> byName = new TreeMap<>();
  private final LostValues.Room room = new LostValues.Room();
  private String lastLane = "";
  private @Nullable OfStream last;

  /**
   * One stream's part, as it is stored.
   *
   * @param revision rises with each change, so that the newest of several copies can be told
   */
  public record Saved(
      long revision, Map<String, String> lanes, LostValues.Saved lost, Inserts.Saved inserts) {}

  /** One stream's part. */
  final class OfStream {
    /** By table in the lake, the lane of its last event. */
    final Map<String, String> lanes = new TreeMap<>();

    final LostValues lost;
    final Inserts inserts;
    private @Nullable Saved saved;
    private boolean used;

    private OfStream(@Nullable Saved saved) {
      this.saved = saved;
      this.lost = new LostValues(saved == null ? null : saved.lost(), room);
      this.inserts = new Inserts(saved == null ? null : saved.inserts(), DecoderState.this);
      lanes.putAll(saved == null ? Map.of() : saved.lanes());
    }

    private Saved save() {
      if (saved == null || used) {
        long revision = saved == null ? 1 : saved.revision() + 1;
        saved = new Saved(revision, new TreeMap<>(lanes), lost.save(), inserts.save());
      }
      used = false;
      return saved;
    }
  }

  /** The saved state is null in a checkpoint that has none. */
  public DecoderState(Ingestion ingestion, Streams streams, @Nullable Map<String, Saved> saved) {
    this.streams = streams;
    this.lake = new LakeView(ingestion);
    this.rejections = new Rejections(ingestion);
    if (saved != null) {
      saved.forEach((name, stream) -> byName.put(name, new OfStream(stream)));
    }
  }

  /** The lane's stream, which the caller may change until the next {@link #save}. */
  OfStream of(String lane) {
    if (last == null || !lane.equals(lastLane)) {
      last = byName.computeIfAbsent(streams.streamOf(lane), name -> new OfStream(null));
      lastLane = lane;
    }
    last.used = true;
    return last;
  }

  /** Whether the table has had an event before the one that is being read. */
  boolean hasFed(TableEvents table) {
    return byName.values().stream().anyMatch(stream -> stream.lanes.containsKey(table.label()))
        || lake.isInCheckpoint(table.name());
  }

  /** How many streams have tables with no key, and so share the room for their inserts. */
  int streamsWithInserts() {
    return (int) byName.values().stream().filter(stream -> !stream.inserts.isEmpty()).count();
  }

  /** Whether the source should commit, whatever the ingestion says. */
  public boolean isCommitDue() {
    return rejections.isCommitDue();
  }

  /** The state for a commit, which must follow at once. */
  public Map<String, Saved> save() {
    rejections.committing();
    Map<String, Saved> saved = new TreeMap<>();
    byName.forEach((name, stream) -> saved.put(name, stream.save()));
    return saved;
  }
}
