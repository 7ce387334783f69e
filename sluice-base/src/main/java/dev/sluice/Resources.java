package dev.sluice;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;

/**
 * What an operation may use of the machine.
 *
 * @param memory an operation sizes its buffers to what is available here, so operations that run at
 *     the same time each need their own
 * @param threads the most threads that work at once; fewer are used when memory is short
 * @param spillDirectory where scratch files go
 */
public record Resources(MemoryBudget memory, int threads, Path spillDirectory) {
  public Resources {
    requireNonNull(memory, "memory");
    requireNonNull(spillDirectory, "spillDirectory");
    if (threads < 1) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT, "--threads must be at least 1, not " + threads + ".");
    }
  }
}
