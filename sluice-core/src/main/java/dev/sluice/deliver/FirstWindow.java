package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/** The rules for a window that follows no cursor. */
final class FirstWindow {
  private FirstWindow() {}

  static Window.Kind kind(boolean reload, DeliveryOptions options) {
    if (reload) {
      return Window.Kind.RELOAD;
    }
    return options.adopts ? Window.Kind.ADOPT : Window.Kind.FIRST;
  }

  /** The hint is empty, or a sentence after a space. */
  static void checkEmpty(Target target, String hint) {
    if (target.contents() != Target.Contents.NONE) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          "There is no cursor, and %s.%s If you know which snapshot the target holds, name it with --from-snapshot ID (none sends everything)."
              .formatted(
                  target.contents() == Target.Contents.SOME
                      ? "the target already has rows"
                      : "Sluice may not query the target to see that it is empty",
                  hint));
    }
  }
}
