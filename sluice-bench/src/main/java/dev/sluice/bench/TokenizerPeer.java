package dev.sluice.bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.File;
import java.io.IOException;

/** The yardstick for a stream of JSON: one Jackson thread that only steps through the tokens. */
public final class TokenizerPeer {
  private TokenizerPeer() {}

  /** Takes the file, and prints the number of tokens. */
  public static void main(String[] arguments) throws IOException {
    long tokens = 0;
    try (JsonParser parser = new JsonFactory().createParser(new File(arguments[0]))) {
      while (parser.nextToken() != null) {
        tokens++;
      }
    }
    System.out.println(tokens);
  }
}
