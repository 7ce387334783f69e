package dev.sluice.cli.internal.output;

import dev.sluice.OptionNames;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** An error, for people and for programs. */
public final class ErrorReport {
  private ErrorReport() {}

  /** The subject is empty, or ends with a colon and a space. */
  public static void print(
      Console console, String subject, SluiceException error, boolean verbose) {
    console.err().println("sluice: " + text(subject, error));
    if (verbose) {
      error.withNames(OptionNames.FLAGS).printStackTrace(console.err());
    }
  }

  public static String text(String subject, SluiceException error) {
    return ValueText.printable(subject + error.rawMessage()) + " [" + error.code() + "]";
  }

  public static Map<String, Object> json(SluiceException error) {
    return new TreeMap<>(Map.of("code", error.code(), "message", error.rawMessage()));
  }

  public static int status(SluiceException error) {
    return switch (error.code().kind()) {
      case FAILED -> 1;
      case USAGE -> 2;
      case REFUSED -> 3;
    };
  }

  /** The exit status for the gravest of the errors, or 0 if there are none. */
  public static int worstStatus(Stream<SluiceException> errors) {
    return errors.mapToInt(ErrorReport::status).max().orElse(0);
  }
}
