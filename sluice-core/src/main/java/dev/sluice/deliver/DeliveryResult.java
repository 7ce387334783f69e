package dev.sluice.deliver;

import java.util.List;
import java.util.Optional;

/** What one round of a delivery did. Only Sluice implements it. */
public interface DeliveryResult {
  /** Where the target was. Empty for a first delivery. */
  Optional<Cursor> from();

  /** Where it is now. Equal to {@link #from} if the source had not moved. */
  Cursor to();

  boolean fullReload();

  long windows();

  /** The commits that the windows covered. */
  long snapshots();

  long addedFiles();

  /** The upserts and deletes that were sent. Those that the target already had do not count. */
  long rows();

  /** The size of the requests that carried them, for a target that takes requests. */
  long bytes();

  long chunks();

  /** The labels of the first hundred loads, for a target that has labels. */
  List<String> labels();
}
