package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The errors that each sink words in the same way. */
public final class TargetErrors {
  /** One of the reasons why a table cannot take a window. */
  public static final String NO_TABLE_FOR_SNAPSHOT =
      "it does not exist, so it cannot hold the snapshot that --from-snapshot names";

  private TargetErrors() {}

  public static SluiceException moved(String table) {
    return new SluiceException(
        ErrorCode.TARGET_FAILED, "Another delivery has just moved " + table + ". Run again.");
  }

  public static SluiceException gone(String table) {
    return new SluiceException(
        ErrorCode.FULL_RELOAD_NEEDED,
        table + " is gone, and with it the rows that were delivered.");
  }

  public static SluiceException lostColumn(String table, NestedField field) {
    return new SluiceException(
        ErrorCode.FULL_RELOAD_NEEDED,
        table + " has lost the column " + ValueText.quote(field.name()) + ".");
  }

  /** The first argument completes "two rows ...". */
  public static SluiceException duplicateKey(String which, @Nullable Throwable cause) {
    return new SluiceException(
        ErrorCode.DUPLICATE_KEY,
        "The table has two rows %s, so there is no one row to keep for it. Remove one of them, or name a --key that is unique. If the refusal stays, run with --full-reload."
            .formatted(which),
        cause);
  }
}
