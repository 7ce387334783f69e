package dev.sluice.cli.internal.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Map;

/**
 * The standard streams.
 *
 * @param out for results
 * @param err for progress and errors
 * @param terminal whether a person is watching {@code err}
 * @param color whether {@code out} shows colours
 */
public record Console(
    InputStream in, OutputStream out, PrintStream err, boolean terminal, boolean color) {
  public Console(InputStream in, OutputStream out, PrintStream err, boolean terminal) {
    this(in, out, err, terminal, false);
  }

  /** One whose results go elsewhere, as plain text. */
  public Console writingTo(OutputStream results) {
    return new Console(in, results, err, false);
  }

  public String inRed(String text) {
    return color ? "\033[31m" + text + "\033[0m" : text;
  }

  /** Writes a result, with the formatting of numbers the same in every locale. */
  public void print(String format, Object... values) throws IOException {
    out.write((String.format(Locale.ROOT, format, values) + "\n").getBytes(UTF_8));
  }

  public void printJson(Map<String, ?> result) throws IOException {
    print("%s", Json.text(result));
  }
}
