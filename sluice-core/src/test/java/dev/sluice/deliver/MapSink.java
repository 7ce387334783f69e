package dev.sluice.deliver;

import dev.sluice.changes.ChangeRows;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.data.Record;

/** Keeps the second column of each row by the first, and checks nothing. */
final class MapSink implements TableSink, TableSink.Session, TableSink.WindowWriter {
  final Map<Long, Object> rows = new TreeMap<>();

  @Override
  public String address() {
    return "map";
  }

  @Override
  public boolean keepsCursor() {
    return false;
  }

  @Override
  public Session open(Notes notes) {
    return this;
  }

  @Override
  public Optional<Cursor> cursor() {
    return Optional.empty();
  }

  @Override
  public Target inspect() {
    return Target.holding(rows.isEmpty() ? Target.Contents.NONE : Target.Contents.SOME);
  }

  @Override
  public List<String> check(Window window) {
    window.refuseIfMarked();
    return List.of();
  }

  @Override
  public WindowWriter begin(Window window) {
    return this;
  }

  @Override
  public int parallelism() {
    return 1;
  }

  @Override
  public Receipt send(Chunk chunk) throws IOException {
    long count = 0;
    try (ChangeRows changes = chunk.rows()) {
      for (; changes.next(); count++) {
        Record row = changes.record();
        if (changes.isDelete()) {
          rows.remove((Long) row.get(0));
        } else {
          rows.put((Long) row.get(0), row.get(1));
        }
      }
    }
    return Receipt.of(count);
  }

  @Override
  public void commit(Acknowledgement acknowledgement) {}

  @Override
  public void close() {}
}
