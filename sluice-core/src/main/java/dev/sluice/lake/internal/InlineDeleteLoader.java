package dev.sluice.lake.internal;

import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.io.FileIO;

/**
 * Reads delete files on the calling thread. Given a pool, Iceberg waits for it in sleeps of 10 ms,
 * several times what a small file takes to read.
 */
final class InlineDeleteLoader extends BaseDeleteLoader {
  InlineDeleteLoader(FileIO io) {
    super(io::newInputFile, /* workerPool= */ null);
  }
}
