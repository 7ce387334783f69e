package example.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TopicDecoder;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A queue of change events in JSON, which is one topic with one partition. */
record QueueSource(String id, String queueId, List<String> queue)
    implements EventSource, TopicDecoder.Topics {
  record State(int format, String queueId, JsonNode decoder) {}

  record Entry(int offset, String json) implements TopicDecoder.Message {
    @Override
    public Position position() {
      return new Position("queue", offset, 0);
    }

    @Override
    public byte[] key() {
      return null;
    }

    @Override
    public byte[] value() {
      return json.getBytes(UTF_8);
    }

    @Override
    public String place() {
      return "entry " + offset;
    }
  }

  @Override
  public void run(Ingestion ingestion) throws IOException {
    JsonNode saved =
        ingestion
            .savedState()
            .map(json -> Json.readState(json, State.class, 1, "The queue's state").decoder())
            .orElse(null);
    TopicDecoder<Entry> decoder =
        new TopicDecoder<>(ingestion, EventFormat.DEFAULTS, Map.of(), this, saved);
    Position last = ingestion.savedPositions().get("queue");
    for (int offset = last == null ? 0 : (int) last.major() + 1; offset < queue.size(); offset++) {
      decoder.add(new Entry(offset, queue.get(offset)));
    }
    try {
      while (!Thread.currentThread().isInterrupted() && decoder.next() != null) {
        decoder.apply();
        if (decoder.isCommitDue()) {
          commit(ingestion, decoder);
        }
      }
      decoder.flush();
    } catch (SluiceException e) {
      if (TopicDecoder.mayCommitAfter(e)) {
        commit(ingestion, decoder);
      }
      throw e;
    }
    commit(ingestion, decoder);
  }

  private void commit(Ingestion ingestion, TopicDecoder<Entry> decoder) {
    ingestion.commit(Json.text(new State(1, queueId, decoder.save())), () -> {});
  }

  @Override
  public String topicOf(String lane) {
    return lane;
  }

  @Override
  public int partitions(String topic) {
    return 1;
  }

  @Override
  public String topicId(String topic) {
    return queueId;
  }
}
