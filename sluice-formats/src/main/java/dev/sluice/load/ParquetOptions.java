package dev.sluice.load;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to read Parquet. Immutable. */
public final class ParquetOptions {
  /** Everything is told from the files. */
  public static final ParquetOptions DEFAULTS = new ParquetOptions(null, true);

  private final @Nullable Calendar calendar;
  private final boolean partitionFolders;

  /** How a writer counted the days before 1582, and the offsets of time zones before 1900. */
  public enum Calendar {
    /** As Iceberg does, and Spark 3 unless told otherwise. */
    PROLEPTIC,
    /** With the Julian calendar, as Spark 2 and Hive do. */
    LEGACY
  }

  private ParquetOptions(@Nullable Calendar calendar, boolean partitionFolders) {
    this.calendar = calendar;
    this.partitionFolders = partitionFolders;
  }

  /** By default each file's footer tells. */
  public ParquetOptions withCalendar(Calendar ofWriter) {
    return new ParquetOptions(requireNonNull(ofWriter, "ofWriter"), partitionFolders);
  }

  /**
   * Whether a folder such as {@code day=2025-03-04} gives its files a column, whatever their
   * format. On by default.
   */
  public ParquetOptions withPartitionFolders(boolean on) {
    return new ParquetOptions(calendar, on);
  }

  public Optional<Calendar> calendar() {
    return Optional.ofNullable(calendar);
  }

  public boolean partitionFolders() {
    return partitionFolders;
  }

  /** Every setting: a load that was killed is resumed only if this is unchanged. */
  @Override
  public String toString() {
    return "ParquetOptions[calendar=" + calendar + ", partitionFolders=" + partitionFolders + "]";
  }
}
