package dev.sluice.cli.internal.ingest;

import static dev.sluice.cli.internal.command.Parsing.usage;

import dev.sluice.capture.KafkaSource;
import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.connector.Provider;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.FileSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.SourceProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Mixin;

/** Picks the source that an address names. The options that only one kind takes are here too. */
final class Sources {
  private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.:-]*)://");

  @Mixin private KafkaFlags kafka = new KafkaFlags();

  // No message repeats a URI: a mistaken one could hold a password.
  EventSource open(
      String address,
      IngestOptions options,
      EventFormat format,
      Invocation sluice,
      Map<String, String> environment) {
    Matcher uri = SCHEME.matcher(address);
    String scheme = uri.lookingAt() ? uri.group(1).toLowerCase(Locale.ROOT) : "";
    if (!scheme.isEmpty()) {
      sluice.memory().checkRoomForClient();
    }
    if (scheme.equals("kafka")) {
      return KafkaSource.of(address, kafka.properties(), environment, format);
    } else if (!kafka.properties().isEmpty()) {
      throw usage("--kafka-property is only for a kafka:// source.");
    } else if (scheme.isEmpty() && options.start().isPresent()) {
      throw usage("--start is only for a database or a kafka:// source.");
    }
    return scheme.isEmpty()
        ? files(address, options, format, sluice)
        : Provider.find(SourceProvider.class, address)
            .orElseThrow(
                () ->
                    usage(
                        "A source is a file, a folder, - for standard input, or a kafka://,"
                            + " postgres:// or mysql:// URI."))
            .source(address, environment);
  }

  private static EventSource files(
      String address, IngestOptions options, EventFormat format, Invocation sluice) {
    if (address.equals("-")) {
      return FileSource.of(
          sluice.console().in(),
          "standard input" + options.table().map(table -> " to " + table).orElse(""),
          format);
    } else if (address.isEmpty()) {
      throw usage("The source is empty. Write . for the current folder.");
    }
    Path path = Path.of(address);
    if (address.matches("(?s)\\w+:.*@.*") && !Files.exists(path)) {
      throw usage("The source is no file, and no URI such as postgres://HOST:PORT/DATABASE.");
    }
    for (Path own : List.of(sluice.warehouse(), sluice.stateDirectory())) {
      if (own.toAbsolutePath().normalize().startsWith(path.toAbsolutePath().normalize())) {
        throw usage(
            "%s holds %s, whose files would be read as events. Move one out of the other."
                .formatted(path, own));
      }
    }
    return FileSource.of(path, format);
  }
}
