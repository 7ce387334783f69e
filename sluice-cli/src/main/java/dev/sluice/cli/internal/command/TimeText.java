package dev.sluice.cli.internal.command;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.cells.ValueText;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lengths of time such as {@code 30s}. */
public final class TimeText {
  private static final Pattern SYNTAX = Pattern.compile("([0-9]{1,6})(ms|s|m|h|)");

  private TimeText() {}

  public static Duration parse(String text) {
    Matcher time = SYNTAX.matcher(text);
    if (!time.matches()) {
      throw usage(
          ValueText.quote(text)
              + " is not a length of time. Write a whole number and a unit, such as 500ms, 30s, 5m"
              + " or 1h.");
    }
    long count = Long.parseLong(time.group(1));
    return switch (time.group(2)) {
      case "ms" -> Duration.ofMillis(count);
      case "m" -> Duration.ofMinutes(count);
      case "h" -> Duration.ofHours(count);
      default -> Duration.ofSeconds(count);
    };
  }
}
