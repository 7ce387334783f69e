package dev.sluice;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far the lake is behind a database.
 *
 * @param logBytes how much log the server must keep for the lake
 */
public record SourceStatus(List<Table> tables, long logBytes) {
  public SourceStatus {
    tables = List.copyOf(tables);
  }

  /**
   * One of the source's tables.
   *
   * @param name in the lake
   * @param currentAsOf the lake has every change that the source committed before this time. Null
   *     until the table's first copy has ended
   * @param copying whether it is being copied, or waits for that
   * @param refusal why it is set aside, while the other tables go on
   */
  public record Table(
      String name,
      @Nullable Instant currentAsOf,
      boolean copying,
      @Nullable SluiceException refusal) {
    /** Empty until the table's first copy has ended. */
    public Optional<Duration> lag(Instant now) {
      return Optional.ofNullable(currentAsOf)
          .map(time -> time.isBefore(now) ? Duration.between(time, now) : Duration.ZERO);
    }
  }
}
