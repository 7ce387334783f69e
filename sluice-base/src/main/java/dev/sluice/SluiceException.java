package dev.sluice;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An error with a stable code, and a message that names place, cause and cure. */
public final class SluiceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorCode code;
  private final OptionNames names;

  /** The message names options by the command line's flags. */
  public SluiceException(ErrorCode code, String message) {
    this(code, message, null);
  }

  public SluiceException(ErrorCode code, String message, @Nullable Throwable cause) {
    this(code, message, cause, OptionNames.JAVA);
  }

  private SluiceException(
      ErrorCode code, String message, @Nullable Throwable cause, OptionNames names) {
    super(message, cause);
    this.code = code;
    this.names = names;
  }

  public ErrorCode code() {
    return code;
  }

  /** Names options by the library's methods, unless this came from {@link #withNames}. */
  @Override
  public String getMessage() {
    return names.respell(rawMessage());
  }

  /** The message as it was written, with flags. Use it to build another message. */
  public String rawMessage() {
    return requireNonNull(super.getMessage());
  }

  /** The same error, with the same stack trace, for the users of another interface. */
  public SluiceException withNames(OptionNames other) {
    return (SluiceException) renamed(this, other, new HashMap<>());
  }

  /** The copies are remembered, since a suppressed error may have the first as its cause. */
  private static Throwable renamed(
      Throwable error, OptionNames names, Map<Throwable, Throwable> copies) {
    if (copies.containsKey(error) || !(error instanceof SluiceException own)) {
      return copies.getOrDefault(error, error);
    }
    Throwable cause = own.getCause() == null ? null : renamed(own.getCause(), names, copies);
    SluiceException copy = new SluiceException(own.code, own.rawMessage(), cause, names);
    copy.setStackTrace(own.getStackTrace());
    copies.put(own, copy);
    for (Throwable later : own.getSuppressed()) {
      copy.addSuppressed(renamed(later, names, copies));
    }
    return copy;
  }
}
