package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Json;
import dev.sluice.lake.Lake;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;
import picocli.CommandLine;

/** Parses the command line, runs the command, and turns its outcome into an exit status. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    // Planning in one thread streams the files in order, where the pool would queue thousands.
    System.setProperty("iceberg.scan.plan-in-worker-pool", "false");
    System.setProperty(
        "org.slf4j.simpleLogger.defaultLogLevel",
        List.of(arguments).contains("--verbose") ? "info" : "off");
    Console console =
        new Console(
            System.in,
            new FileOutputStream(FileDescriptor.out),
            new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
            Boolean.getBoolean("sluice.terminal"),
            Boolean.getBoolean("sluice.color"));
    System.exit(run(console, System.getenv(), arguments));
  }

  static int run(Console streams, Map<String, String> environment, String... arguments) {
    Console console =
        new Console(
            streams.in(),
            new StandardOutput(streams.out()),
            streams.err(),
            streams.terminal(),
            streams.color());
    SluiceCommand sluice = new SluiceCommand(console, environment);
    CommandLine command =
        new CommandLine(sluice)
            .setOut(new PrintWriter(console.out(), true, UTF_8))
            .setErr(new PrintWriter(console.err(), true, UTF_8))
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setOverwrittenOptionsAllowed(true)
            .registerConverter(ByteSize.class, text -> convert(ByteSize::parse, text))
            .registerConverter(Duration.class, text -> convert(TimeText::parse, text))
            .registerConverter(TableIdentifier.class, text -> convert(Lake::tableName, text))
            .setParameterExceptionHandler(
                (error, all) ->
                    report(usage(error), console, List.of(all).contains("--json"), false))
            .setExecutionExceptionHandler((error, where, parsed) -> fail(error, sluice));
    try {
      return command.execute(arguments);
    } catch (OutOfMemoryError e) {
      return fail(e, sluice);
    }
  }

  private static <T> T convert(Function<String, T> parser, String text) {
    try {
      return parser.apply(text);
    } catch (SluiceException e) {
      throw new CommandLine.TypeConversionException(e.getMessage());
    }
  }

  private static SluiceException usage(CommandLine.ParameterException error) {
    // A mistaken argument is quoted, and could be a URI with a password.
    String message =
        String.valueOf(error.getMessage()).replaceAll("://\\S*@", "://").replaceFirst("\\.$", "")
            + ".";
    if (error instanceof CommandLine.UnmatchedArgumentException unmatched
        && !unmatched.getSuggestions().isEmpty()) {
      message += " Did you mean " + unmatched.getSuggestions().get(0) + "?";
    }
    return new SluiceException(
        ErrorCode.INVALID_ARGUMENT,
        message + " See: " + error.getCommandLine().getCommandSpec().qualifiedName() + " --help");
  }

  private static int fail(Throwable error, SluiceCommand sluice) {
    // As in "sluice scan | head": the reader has all that it wants.
    if (StandardOutput.readerHasGone(error)) {
      return 0;
    }
    return report(Failures.explain(error), sluice.console(), sluice.json(), sluice.verbose());
  }

  private static int report(SluiceException error, Console console, boolean json, boolean verbose) {
    ErrorReport.print(console, "", error, verbose);
    if (json) {
      new PrintStream(console.out(), true, UTF_8)
          .println(Json.text(Map.of("error", ErrorReport.json(error))));
    }
    return ErrorReport.status(error);
  }
}
