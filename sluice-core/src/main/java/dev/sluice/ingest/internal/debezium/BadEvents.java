package dev.sluice.ingest.internal.debezium;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import java.util.function.Supplier;

/** Gives the failure of one event its place. */
public final class BadEvents {
  private BadEvents() {}

  /** Whether the message is a clause about an event, which lacks the place. */
  public static boolean isAboutEvent(SluiceException failure) {
    return failure.code() == ErrorCode.BAD_ROW
        || (failure.code() == ErrorCode.LIMIT_EXCEEDED && !failure.rawMessage().endsWith("."));
  }

  /** Rejects an event that cannot be stored, and throws any other failure. */
  public static void report(
      Ingestion ingestion,
      SluiceException failure,
      Position position,
      String place,
      Supplier<byte[]> event) {
    if (!isAboutEvent(failure)) {
      throw failure;
    } else if (failure.code() == ErrorCode.LIMIT_EXCEEDED) {
      throw new SluiceException(failure.code(), place + ": " + failure.rawMessage() + ".", failure);
    }
    ingestion.reject(position, place, failure.rawMessage(), event.get());
  }
}
