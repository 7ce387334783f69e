package dev.sluice.deliver;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a sink finds before a first delivery or a reload. Immutable. */
public final class Target {
  /** Whether the target has rows. */
  public enum Contents {
    /** It is empty or missing. */
    NONE,
    SOME,
    /** The sink may not look. */
    UNKNOWN
  }

  private final Contents contents;
  private final @Nullable DeliveryMode mode;
  private final List<String> key;

  private Target(Contents contents, @Nullable DeliveryMode mode, List<String> key) {
    this.contents = contents;
    this.mode = mode;
    this.key = key;
  }

  /** A target that could take either mode. */
  public static Target holding(Contents contents) {
    return new Target(contents, null, List.of());
  }

  /** The same target, which takes only this mode and, for upserts, has these key columns. */
  public Target taking(DeliveryMode only, List<String> keyColumns) {
    return new Target(contents, only, List.copyOf(keyColumns));
  }

  Contents contents() {
    return contents;
  }

  Optional<DeliveryMode> mode() {
    return Optional.ofNullable(mode);
  }

  List<String> key() {
    return key;
  }
}
