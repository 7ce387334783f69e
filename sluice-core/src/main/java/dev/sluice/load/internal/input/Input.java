package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One file to load.
 *
 * @param name what the user called it
 * @param path where to read it
 * @param spooledDigest for input that can be read only once, the digest by which it is known
 */
public record Input(
    String name, Path path, long bytes, FileTime modified, @Nullable String spooledDigest) {
  /** The path that is recorded for input that has none. */
  public static final String PIPED = "-";

  static Input of(String name, Path path, @Nullable String spooledDigest) throws IOException {
    BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
    return new Input(name, path.toRealPath(), file.size(), file.lastModifiedTime(), spooledDigest);
  }

  /** The path by which the table remembers it. */
  public String recordedPath() {
    return spooledDigest == null ? path.toString() : PIPED;
  }

  public TextFile open(LongConsumer bytesRead) throws IOException {
    return new TextFile(path, name, bytesRead);
  }

  /** A file that is still being written would give a short table. */
  public void checkUnchanged() throws IOException {
    if (!equals(of(name, path, spooledDigest))) {
      throw new SluiceException(
          ErrorCode.INPUT_CHANGED,
          name + " changed while it was being loaded. Run again when it is complete.");
    }
  }

  /** The digests of whole files, in parallel. */
  public static List<String> digests(List<Input> inputs, int threads, Progress progress)
      throws IOException {
    String[] digests = new String[inputs.size()];
    if (!inputs.isEmpty()) {
      progress.stage("compare", inputs.stream().mapToLong(Input::bytes).sum(), Progress.Unit.BYTES);
    }
    Workers.forEach(
        "digest",
        threads,
        inputs.size(),
        number -> {
          Input input = inputs.get(number);
          digests[number] =
              input.spooledDigest != null
                  ? input.spooledDigest
                  : TextFile.digest(input.path, progress::advance);
        });
    return List.of(digests);
  }
}
