package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.FileName;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.LazyScratch;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.StoredBytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.load.InputFormat;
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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The files behind a load's arguments, in input order. Closing removes what was spooled. */
public final class InputList implements Closeable {
  private static final Pattern UNCOMMITTED = Pattern.compile("(^|/)_temporary/");
  private static final Pattern TABLE_METADATA =
      Pattern.compile("(^|/)(_delta_log/|metadata/[^/]*\\.metadata\\.json$)");

  private final LazyScratch spool;
  private final @Nullable InputFormat format;
  private final boolean expectsDump;
  private final Progress progress;
  private final List<Input> inputs = new ArrayList<>();
  private final List<LoadResult.Skipped> skipped = new ArrayList<>();
  private final Set<String> seen = new HashSet<>();
  private final Set<String> inFolders = new HashSet<>();

  private InputList(
      Path spillDirectory, @Nullable InputFormat format, boolean expectsDump, Progress progress) {
    this.format = format;
    this.spool = new LazyScratch(spillDirectory);
    this.expectsDump = expectsDump;
    this.progress = progress;
  }

  /** With {@code expectsDump}, every folder is taken for a dump, whatever its files are called. */
  public static InputList of(
      LoadSettings settings, boolean expectsDump, Path spillDirectory, Progress progress)
      throws IOException {
    try (Closer undo = new Closer()) {
      InputList list =
          undo.add(
              new InputList(spillDirectory, settings.formats().format(), expectsDump, progress));
      for (LoadSettings.Source source : settings.sources()) {
        list.add(source);
      }
      undo.transfer();
      return list;
    }
  }

  public List<Input> inputs() {
    return List.copyOf(inputs);
  }

  public List<LoadResult.Skipped> skipped() {
    return List.copyOf(skipped);
  }

  /** Whether the user asked for the input itself, and not just for its folder. */
  public boolean wasNamed(Input input) {
    return !inFolders.contains(input.name());
  }

  private void add(LoadSettings.Source source) throws IOException {
    if (source instanceof LoadSettings.Source.Piped piped) {
      spool("standard input", Input.PIPED, piped.stream(), bytes -> {});
    } else if (source instanceof LoadSettings.Source.Named named) {
      add(named.path());
    } else if (source instanceof LoadSettings.Source.Matching matching
        && Bucket.isAddress(matching.pattern())) {
      addObjects(matching);
    } else {
      String pattern = source.toString();
      Optional<Glob> glob = Glob.of(pattern);
      List<Path> matches = glob.isPresent() ? glob.get().localMatches() : List.of(Path.of(pattern));
      if (matches.isEmpty()) {
        throw new SluiceException(
            ErrorCode.INPUT_NOT_FOUND,
            pattern + " does not exist, and matches no file. Check the path.");
      }
      for (Path path : matches) {
        add(path);
      }
    }
  }

  private void add(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      addFolder(path);
    } else if (Files.isRegularFile(path)) {
      addFile(path);
    } else if (Files.exists(path)) {
      try (InputStream pipe = new FileInputStream(path.toFile())) {
        spool(path.toString(), Input.PIPED, pipe, bytes -> {});
      }
    } else {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND, path + " does not exist. Check the path.");
    }
  }

  private void addFolder(Path folder) throws IOException {
    List<String> files = LocalFiles.visibleUnder(folder).stream().map(Path::toString).toList();
    // Opening a pipe waits for a writer, which may never come.
    for (String file :
        choose(
            folder.toString(),
            files,
            name -> Files.isRegularFile(Path.of(name)) || !Files.exists(Path.of(name)))) {
      addFile(Path.of(file));
    }
  }

  private List<String> choose(String folder, List<String> files, Predicate<String> isRegular) {
    if (files.stream().anyMatch(file -> TABLE_METADATA.matcher(within(folder, file)).find())) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          folder
              + " holds a Delta or Iceberg table, and only that tells which of its files count."
              + " Export the rows, or name the files.");
    }
    FolderFormats wanted = FolderFormats.of(files, format, expectsDump);
    List<String> chosen = new ArrayList<>();
    for (String file : files) {
      Optional<String> unwanted =
          UNCOMMITTED.matcher(within(folder, file)).find()
              ? Optional.of("in a folder of output that a job has not committed")
              : wanted.whyNot(file);
      if (FileName.of(file).equals(new FileName("metadata", "partial"))) {
        throw new SluiceException(
            ErrorCode.BAD_INPUT,
            file + " shows that mydumper has not finished. Wait for it, or dump again.");
      } else if (unwanted.isPresent()) {
        skipped.add(new SkippedInput(file, Code.NOT_CSV, unwanted.get()));
      } else if (isRegular.test(file)) {
        chosen.add(file);
      } else {
        skipped.add(
            new SkippedInput(file, Code.NOT_A_FILE, "not a regular file; to read a pipe, name it"));
      }
    }
    if (chosen.isEmpty()) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          folder
              + " holds no "
              + wanted.describe()
              + " files, plain or compressed. To load files with other names, name them.");
    }
    inFolders.addAll(chosen);
    return chosen;
  }

  private static String within(String folder, String file) {
    return file.startsWith(folder) ? file.substring(folder.length()) : file;
  }

  private void addFile(Path path) throws IOException {
    Input input = Input.of(path.toString(), path);
    if (isNew(input.name(), input.recordedPath())) {
      inputs.add(input);
    }
  }

  private boolean isNew(String name, String recordedPath) {
    boolean fresh = seen.add(recordedPath);
    if (!fresh) {
      skipped.add(new SkippedInput(name, Code.NAMED_TWICE, "named more than once"));
    }
    return fresh;
  }

  /** Objects are copied to the spill directory, since a load may read its input several times. */
  private void addObjects(LoadSettings.Source.Matching source) throws IOException {
    try (Bucket bucket = new Bucket(source.storage())) {
      Bucket.Listing found = bucket.list(source.pattern());
      List<String> all = List.copyOf(found.sizes().keySet());
      List<String> wanted = found.isFolder() ? choose(source.pattern(), all, name -> true) : all;
      progress.stage("download", wanted.stream().mapToLong(found::size).sum(), Progress.Unit.BYTES);
      for (String address : wanted) {
        if (isNew(address, address)) {
          try (InputStream object = bucket.open(address)) {
            spool(address, address, object, progress::advance);
          }
          if (inputs.get(inputs.size() - 1).bytes() != found.size(address)) {
            throw new SluiceException(
                ErrorCode.INPUT_CHANGED, address + " changed while it was being read. Run again.");
          }
        }
      }
    }
  }

  private void spool(String name, String recordedPath, InputStream stream, LongConsumer bytesRead)
      throws IOException {
    Path path = spool.resolve("input-" + inputs.size());
    StoredBytes stored = new StoredBytes(stream, bytesRead);
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      byte[] buffer = new byte[64 << 10];
      long position = 0;
      for (int count = stored.read(buffer); count >= 0; count = stored.read(buffer)) {
        Workers.checkInterrupt();
        LocalFiles.write(file, path, position, buffer, 0, count);
        position += count;
      }
    }
    inputs.add(Input.of(name, path).knownAs(recordedPath, stored.digestOfWhatWasRead()));
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
