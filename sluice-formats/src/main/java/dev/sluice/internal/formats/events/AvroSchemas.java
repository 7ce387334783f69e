package dev.sluice.internal.formats.events;

import java.io.InterruptedIOException;
import java.util.HashMap;
import java.util.Map;

/** The schemas of a source's Avro by their ids, of which the latest are kept. For one thread. */
public final class AvroSchemas {
  /** It starts again once it stands for this much text. */
  private static final int MOST_KEPT = 4 << 20;

  private final Source source;
  private final Map<Integer, AvroSchema> parsed = new HashMap<>();
  private int kept;

  /** Gives a schema's text, or throws a {@link Refusal}. */
  public interface Source {
    String fetch(int id) throws InterruptedIOException;
  }

  public AvroSchemas(Source source) {
    this.source = source;
  }

  AvroSchema get(int id) throws InterruptedIOException {
    AvroSchema schema = parsed.get(id);
    if (schema == null) {
      String text = source.fetch(id);
      schema = AvroSchema.parse(text);
      kept += text.length();
      if (kept > MOST_KEPT) {
        parsed.clear();
        kept = text.length();
      }
      parsed.put(id, schema);
    }
    return schema;
  }
}
