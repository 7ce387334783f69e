package dev.sluice.internal.formats;

import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * A column of the input.
 *
 * @param type the ids of its parts mean nothing
 */
public record FoundColumn(
    String name, Type type, Basis basis, boolean required, @Nullable String comment) {
  public FoundColumn(String name, Type type, Basis basis, boolean required) {
    this(name, type, basis, required, null);
  }

  /** One that may be NULL. */
  public FoundColumn(String name, Type type, Basis basis) {
    this(name, type, basis, false);
  }

  /** Where the type comes from. */
  public enum Basis {
    /** The file or the user states it. */
    STATED,
    /** It holds the values that were seen. */
    GUESSED,
    /** No value was seen. */
    UNSEEN
  }
}
