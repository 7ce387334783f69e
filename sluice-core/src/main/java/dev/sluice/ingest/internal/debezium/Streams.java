package dev.sluice.ingest.internal.debezium;

import org.apache.iceberg.catalog.TableIdentifier;

/**
 * How a source's lanes belong together. A stream is the lanes among which one row's events come: a
 * topic, or all the files of a source. The defaults are those of files.
 */
public interface Streams {
  default String streamOf(String lane) {
    return "";
  }

  /** Whether the lane is all of its source, so that every earlier event has been read. */
  default boolean isOnly(String lane) {
    return false;
  }

  /** Whether the lane holds only part of its stream, with no order to the other parts. */
  default boolean hasSiblings(String lane) {
    return false;
  }

  /**
   * Refuses if the table has the lane's events under another name, and taking them again would
   * double a table with no key.
   */
  default void checkNew(String lane, TableIdentifier table) {}
}
