package dev.sluice.internal.formats.bytes;

import dev.sluice.SluiceException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The cause of a refusal that a file also gives while it is still being written. */
public final class Damage extends IOException {
  private static final long serialVersionUID = 1L;

  Damage(@Nullable Exception cause) {
    super(cause);
  }

  public static boolean caused(SluiceException failure) {
    return failure.getCause() instanceof Damage;
  }
}
