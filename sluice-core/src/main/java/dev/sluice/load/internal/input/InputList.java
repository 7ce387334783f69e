package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Digests;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.spill.SpillArea;
import dev.sluice.load.LoadResult;
import dev.sluice.load.LoadResult.Skipped.Code;
import dev.sluice.load.internal.plan.LoadSettings;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The files behind a load's arguments, in input order. Closing removes what was spooled. */
public final class InputList implements Closeable {
  private static final Pattern LOADABLE =
      Pattern.compile("(?is).*\\.(csv|tsv|tab)(\\.(gz|zst|zstd))?");

  private final Path spillDirectory;
  private final List<Input> inputs = new ArrayList<>();
  private final List<LoadResult.Skipped> skipped = new ArrayList<>();
  private final Set<Path> seen = new HashSet<>();
  private @Nullable SpillArea spool;

  public InputList(Path spillDirectory) {
    this.spillDirectory = spillDirectory;
  }

  public List<Input> inputs() {
    return List.copyOf(inputs);
  }

  public List<LoadResult.Skipped> skipped() {
    return List.copyOf(skipped);
  }

  public void add(LoadSettings.Source source) throws IOException {
    if (source instanceof LoadSettings.Source.Piped piped) {
      spool("standard input", piped.stream());
      return;
    }
    Path path = ((LoadSettings.Source.Named) source).path();
    if (Files.isDirectory(path)) {
      addFolder(path);
    } else if (Files.isRegularFile(path)) {
      addFile(path);
    } else if (Files.exists(path)) {
      try (InputStream pipe = new FileInputStream(path.toFile())) {
        spool(path.toString(), pipe);
      }
    } else {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND, path + " does not exist. Check the path.");
    }
  }

  private void addFolder(Path folder) throws IOException {

    boolean any = false;
    for (Path file : LocalFiles.visibleUnder(folder)) {
      if (!LOADABLE.matcher(file.getFileName().toString()).matches()) {
        skipped.add(new SkippedInput(file.toString(), Code.NOT_CSV, "not named as CSV or TSV"));
      } else if (Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
        addFile(file);
        any = true;
      } else {
        // Opening a pipe waits for a writer, which may never come.
        skipped.add(
            new SkippedInput(
                file.toString(), Code.NOT_A_FILE, "not a regular file; to read a pipe, name it"));
      }
    }
    if (!any) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          folder
              + " holds no .csv or .tsv files, plain or compressed. To load files with other names,"
              + " name them.");
    }
  }

  private void addFile(Path path) throws IOException {
    Input input = Input.of(path.toString(), path, null);
    if (seen.add(input.path())) {
      inputs.add(input);
    } else {
      skipped.add(new SkippedInput(input.name(), Code.NAMED_TWICE, "named more than once"));
    }
  }

  private void spool(String name, InputStream stream) throws IOException {
    if (spool == null) {
      spool = SpillArea.temporary(spillDirectory);
    }
    Path path = spool.resolve("input-" + inputs.size());
    MessageDigest digest = Digests.sha256();
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      byte[] buffer = new byte[64 << 10];
      long position = 0;
      for (int count = stream.read(buffer); count >= 0; count = stream.read(buffer)) {
        LocalFiles.write(file, path, position, buffer, 0, count);
        digest.update(buffer, 0, count);
        position += count;
      }
    }
    inputs.add(Input.of(name, path, Digests.finish(digest)));
  }

  @Override
  public void close() throws IOException {
    if (spool != null) {
      spool.delete();
    }
  }
}
