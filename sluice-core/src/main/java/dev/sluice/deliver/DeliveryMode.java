package dev.sluice.deliver;

import java.util.Locale;

/** How a target takes rows. */
public enum DeliveryMode {
  /** It keeps every row that it is sent, and can delete none. */
  APPEND,
  /** It keeps the last row for each key, and deletes by key. */
  UPSERT;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
