package dev.sluice.internal.formats.bytes;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/**
 * What decompressing a file may cost.
 *
 * @param expansion how many bytes each stored byte may become, beyond {@link #ALWAYS_ALLOWED}
 * @param memory the most heap for a decompressor's window, or for a zip's list of members
 */
public record UnpackLimits(int expansion, long memory) {
  public static final int DEFAULT_EXPANSION = 200;

  /** Enough memory for xz at its default level. */
  public static final UnpackLimits DEFAULTS = new UnpackLimits(DEFAULT_EXPANSION, 9 << 20);

  private static final long ALWAYS_ALLOWED = 128 << 20;

  public UnpackLimits withMemory(long bytes) {
    return new UnpackLimits(expansion, bytes);
  }

  /** Refuses a file whose stored bytes have become too many. */
  public void checkExpansion(String name, long stored, long unpacked) {
    if ((unpacked - ALWAYS_ALLOWED) / expansion > stored) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s expands to more than %d times its size. If that is right, raise --max-expansion."
              .formatted(name, expansion));
    }
  }
}
