package dev.sluice.bench;

import dev.sluice.connector.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPOutputStream;

/** Generated files, which are kept for later runs. A file appears only once it is whole. */
final class Inputs {
  interface Generator {
    void write(Writer out) throws IOException;
  }

  interface Model {
    Totals totals() throws IOException;
  }

  private interface Maker {
    void make(Path file) throws IOException;
  }

  private Inputs() {}

  static Path cached(Path file, Generator generator) throws IOException {
    return made(
        file,
        partial -> {
          try (Writer out = Files.newBufferedWriter(partial)) {
            generator.write(out);
          }
        });
  }

  /** The file at gzip's default level, beside the plain one. */
  static Path gzipped(Path plain) throws IOException {
    return made(
        plain.resolveSibling(plain.getFileName() + ".gz"),
        partial -> {
          try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(partial), 1 << 16)) {
            Files.copy(plain, out);
          }
        });
  }

  private static Path made(Path file, Maker maker) throws IOException {
    if (!Files.exists(file)) {
      System.err.println("Generating " + file.getFileName());
      Path partial = file.resolveSibling("partial-" + file.getFileName());
      maker.make(partial);
      Files.move(partial, file);
    }
    return file;
  }

  /** What a table must hold once it has taken an input, which is kept beside that input. */
  static Totals expected(Path input, Model model) throws IOException {
    Path file =
        cached(
            input.resolveSibling(input.getFileName() + ".totals"),
            out -> out.write(Json.text(model.totals())));
    return Json.read(Files.readAllBytes(file), Totals.class);
  }
}
