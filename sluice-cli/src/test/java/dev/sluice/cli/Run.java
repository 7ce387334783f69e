package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ErrorCode;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.connector.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Map;

/** What a command did. */
public record Run(int status, String out, String err) {
  /** Runs a command in this process. */
  static Run of(Map<String, String> environment, String input, boolean color, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Console console =
        new Console(
            new ByteArrayInputStream(input.getBytes(UTF_8)),
            out,
            new PrintStream(err, true, UTF_8),
            false,
            color);
    int status = Main.run(console, environment, arguments);
    return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  public Run succeeded() {
    assertThat(status).as("%s%s", err, out).isZero();
    return this;
  }

  Run stopped(int expected, ErrorCode code) {
    assertThat(err).contains("[" + code + "]");
    assertThat(status).isEqualTo(expected);
    return this;
  }

  JsonNode json() throws IOException {
    assertThat(out).hasLineCount(1);
    return Json.read(out.getBytes(UTF_8), JsonNode.class);
  }
}
