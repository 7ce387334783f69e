package dev.sluice.ingest.internal;

import dev.sluice.ingest.Position;
import java.util.List;

/**
 * Which of a source's batches a table has. It is in the summary of the snapshot that brought them.
 *
 * @param stream the UUID of the source's checkpoint table
 * @param batch counts the source's snapshots in this table
 * @param positions the last event of each lane, unless a stored checkpoint covered it already
 */
record Watermark(
    int format, String source, String stream, long epoch, long batch, List<Position> positions) {
  static final int FORMAT = 1;
}
