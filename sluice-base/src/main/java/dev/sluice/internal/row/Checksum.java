package dev.sluice.internal.row;

/** A count of rows and the sum of their {@link RowHash}es, which no order changes. */
public record Checksum(long rows, long sum) {
  public static final Checksum EMPTY = new Checksum(0, 0);

  public Checksum plus(Checksum other) {
    return new Checksum(rows + other.rows, sum + other.sum);
  }
}
