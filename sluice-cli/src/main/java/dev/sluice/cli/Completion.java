package dev.sluice.cli;

import dev.sluice.cli.internal.output.Console;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import picocli.AutoComplete;

/** Prints the script for completion in bash and zsh, which the build puts in the release. */
public final class Completion {
  private Completion() {}

  public static void main(String[] arguments) {
    Console none =
        new Console(
            InputStream.nullInputStream(), OutputStream.nullOutputStream(), System.err, false);
    System.out.print(
        AutoComplete.bash("sluice", new SluiceCommand(none, Map.of()).parser(name -> true)));
  }
}
