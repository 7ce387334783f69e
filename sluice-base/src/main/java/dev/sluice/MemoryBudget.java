package dev.sluice;

/**
 * The memory that Sluice's buffers may use, shared by all threads and all phases.
 *
 * <p>Whoever buffers reserves its worst case first. A reservation never waits: work is sized to
 * what is available, so one that does not fit is refused at once and nothing can deadlock.
 */
public final class MemoryBudget {
  private final long limit;
  private long reserved;
  private long peak;

  private MemoryBudget(long limit) {
    this.limit = limit;
  }

  public static MemoryBudget of(ByteSize limit) {
    return new MemoryBudget(limit.bytes());
  }

  public ByteSize limit() {
    return new ByteSize(limit);
  }

  public synchronized ByteSize available() {
    return new ByteSize(limit - reserved);
  }

  /** The most that has been reserved at one time. */
  public synchronized ByteSize peak() {
    return new ByteSize(peak);
  }

  /**
   * Sets memory aside until the reservation is closed.
   *
   * @param purpose completes "needed for ..." in the error
   * @throws SluiceException with {@link ErrorCode#BUDGET_TOO_SMALL} if it does not fit
   */
  public synchronized Reservation reserve(ByteSize size, String purpose) {
    if (size.bytes() > limit - reserved) {
      throw new SluiceException(
          ErrorCode.BUDGET_TOO_SMALL,
          "%s of memory is needed for %s, but only %s of the %s for buffers is free. Raise --memory."
              .formatted(size, purpose, available(), limit()));
    }
    reserved += size.bytes();
    peak = Math.max(peak, reserved);
    return new Reservation(size.bytes());
  }

  /** Memory that is set aside. Closing it twice is harmless. */
  public final class Reservation implements AutoCloseable {
    private long bytes;

    private Reservation(long bytes) {
      this.bytes = bytes;
    }

    @Override
    public void close() {
      synchronized (MemoryBudget.this) {
        reserved -= bytes;
        bytes = 0;
      }
    }
  }
}
