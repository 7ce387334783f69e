package dev.sluice.cli;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.capture.PostgresSource;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Picks the source that an address names. The options that only one kind takes are here too. */
final class Sources {
  private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]*)://");

  // No message repeats a URI: a mistaken one could hold a password.
  EventSource open(
      String address, IngestOptions options, EventFormat format, SluiceCommand sluice) {
    Matcher uri = SCHEME.matcher(address);
    String scheme = uri.lookingAt() ? uri.group(1).toLowerCase(Locale.ROOT) : "";
    if (scheme.isEmpty()) {
      throw usage("Files cannot be read.");
    }
    if (scheme.equals("postgres") || scheme.equals("postgresql")) {
      return PostgresSource.of(address, sluice.environment());
    }
    throw usage(
        "A source is a file, a folder, - for standard input, or a kafka://, postgres:// or mysql://"
            + " URI.");
  }

  private static SluiceException usage(String message) {
    return new SluiceException(ErrorCode.INVALID_ARGUMENT, message);
  }
}
