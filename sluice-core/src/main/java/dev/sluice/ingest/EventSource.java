package dev.sluice.ingest;

import java.io.IOException;

/** Something that changes can be read from, and read from again. */
public interface EventSource {
  /**
   * Names the stream in the lake, unless the options name it. The same in every run, and with no
   * secret.
   */
  String id();

  /**
   * Reads on from what the ingestion has saved. Returns at the end of the input or, when following,
   * once the thread is interrupted. Before it returns, or stops for a bad event, it calls {@link
   * Ingestion#commit}.
   */
  void run(Ingestion ingestion) throws IOException;
}
