package dev.sluice.internal.formats.bytes;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The cause of a refusal that a file also gives while it is still being written. */
public final class Damage extends IOException {
  private static final long serialVersionUID = 1L;

  Damage(@Nullable Throwable cause) {
    super(cause);
  }

  /** The kind is such as "gzip". */
  public static SluiceException refusal(String name, String kind, Throwable cause) {
    return new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s is a truncated or damaged %s file (%s). Copy or export it again."
            .formatted(
                name,
                kind,
                ValueText.printable(
                    Objects.requireNonNullElse(cause.getMessage(), "it ends too soon"))),
        new Damage(cause));
  }

  public static boolean caused(SluiceException failure) {
    return failure.getCause() instanceof Damage;
  }
}
