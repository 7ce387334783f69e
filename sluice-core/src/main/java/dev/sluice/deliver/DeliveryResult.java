package dev.sluice.deliver;

import java.util.Optional;

/** What a delivery did. Only Sluice implements it. */
public interface DeliveryResult {
  /** Where the target was. Empty for a first delivery. */
  Optional<Cursor> from();

  /** Where it is now. Equal to {@link #from} if there was nothing to send. */
  Cursor to();

  long rows();

  long chunks();
}
