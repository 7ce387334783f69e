package dev.sluice.contract;

import dev.sluice.deliver.TableSink;
import java.util.List;
import java.util.Map;

/** A system that the contract delivers to, read by its own SQL. */
public interface Store extends AutoCloseable {
  /** A new sink, as a new process would make it. */
  TableSink sink(String table);

  /** The rows by column name. Values are text, and nested ones are JSON. */
  List<Map<String, String>> rows(String table);

  /** Runs a statement in which {@code %s} stands for the table. */
  void execute(String statement, String table);

  /** Creates an empty table of {@code id} and {@code name}, with {@code id} as its key. */
  void createKeyed(String table);

  /** Makes a store that keeps cursors lose them. */
  default void dropCursors() {}

  @Override
  void close();
}
