package dev.sluice.maintain;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.maintain.internal.Policy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to maintain a table. Immutable. Each option matches the flag of {@code sluice maintain} with
 * its name.
 */
public final class MaintenanceOptions {
  /** Every option at its default. */
  public static final MaintenanceOptions DEFAULTS = builder().build();

  final Policy policy;

  private MaintenanceOptions(Builder builder) {
    this.policy =
        new Policy(
            builder.compact, builder.keepSnapshots, builder.keepOrphans, builder.keepConflicts);
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Gathers the options. */
  public static final class Builder {
    private boolean compact = true;
    private @Nullable Duration keepSnapshots;
    private @Nullable Duration keepOrphans;
    private @Nullable Duration keepConflicts;

    private Builder() {}

    /** On by default. */
    public Builder compact(boolean on) {
      compact = on;
      return this;
    }

    /**
     * By default the table's {@code history.expire.max-snapshot-age-ms}, or else five days. Beside
     * an ingestion, only a snapshot for each hour and day stays that long.
     */
    public Builder keepSnapshots(Duration age) {
      if (age.isNegative()) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT, "--keep-snapshots cannot be less than nothing.");
      }
      keepSnapshots = age;
      return this;
    }

    /**
     * Three days by default, or 35 in a table that Flink writes, and at least one. A younger file
     * may be waiting for its commit.
     */
    public Builder keepOrphans(Duration age) {
      if (age.compareTo(Duration.ofDays(1)) < 0) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "--keep-orphans must be at least 24h, since a younger file may be waiting for its"
                + " commit.");
      }
      keepOrphans = age;
      return this;
    }

    /** How long a load's conflicts stay. 30 days by default; the table remembers a longer time. */
    public Builder keepConflicts(Duration age) {
      if (age.isNegative()) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT, "--keep-conflicts cannot be less than nothing.");
      }
      keepConflicts = age;
      return this;
    }

    public MaintenanceOptions build() {
      return new MaintenanceOptions(this);
    }
  }
}
