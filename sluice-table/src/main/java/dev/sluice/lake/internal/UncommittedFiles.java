package dev.sluice.lake.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.LocalFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/**
 * A list, on the local disk, of files that are written into a table and not committed, so that a
 * failure or a kill leaves no orphans. Each line is JSON.
 *
 * <p>The list may be an old copy, so it is never believed by itself. Its owner deletes a file only
 * once the table has shown that no commit took it. An orphan wastes space and harms nothing.
 */
public record UncommittedFiles(Path file) {
  /** Deletes the file that a line names, if no commit can have taken it. */
  public interface Deleter {
    void deleteIfProven(byte[] line) throws IOException;
  }

  public boolean exists() {
    return Files.exists(file);
  }

  /** Call before the file that the line names exists. Thread-safe. */
  public synchronized void add(Object line) throws IOException {
    Files.writeString(
        file, Json.text(line) + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }

  public byte[] firstLine() throws IOException {
    try (BufferedReader lines = open()) {
      return Objects.requireNonNullElse(lines.readLine(), "").getBytes(UTF_8);
    }
  }

  /** Shows the deleter each line after the skipped ones. */
  public void deleteFiles(int skipped, Deleter deleter) throws IOException {
    try (BufferedReader lines = open()) {
      lines
          .lines()
          .skip(skipped)
          .forEach(
              line -> {
                try {
                  deleter.deleteIfProven(line.getBytes(UTF_8));
                } catch (IOException | RuntimeException e) {
                  // A torn line, or a file out of reach.
                  LoggerFactory.getLogger(UncommittedFiles.class)
                      .debug("Left an uncommitted file: {}", line, e);
                }
              });
    }
  }

  /** Durably puts the files beyond deleting, before a commit is offered them. */
  public void forget() throws IOException {
    if (Files.deleteIfExists(file)) {
      LocalFiles.syncDirectory(LocalFiles.parent(file));
    }
  }

  /** Like {@link #forget}, but the list lives on under another name. */
  public void moveTo(UncommittedFiles other) throws IOException {
    Files.move(file, other.file, StandardCopyOption.ATOMIC_MOVE);
    LocalFiles.syncDirectory(LocalFiles.parent(file));
  }

  private BufferedReader open() throws IOException {
    return new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8));
  }
}
