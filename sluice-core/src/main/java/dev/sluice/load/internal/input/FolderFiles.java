package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.FileName;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.folder.FolderNames;
import dev.sluice.internal.formats.folder.OneFormat;
import dev.sluice.load.InputFormat;
import dev.sluice.load.LoadResult.Skipped.Code;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Chooses the files to load from one folder or archive: first by their names, then by content. */
final class FolderFiles {
  private final String folder;
  private final ReadSettings.Formats formats;
  private final boolean expectsDump;
  private final Consumer<SkippedInput> skipped;

  FolderFiles(
      String folder,
      ReadSettings.Formats formats,
      boolean expectsDump,
      Consumer<SkippedInput> skipped) {
    this.folder = folder;
    this.formats = formats;
    this.expectsDump = expectsDump;
    this.skipped = skipped;
  }

  /** Whether the file's name leaves it possible that it holds rows. */
  boolean mayBeData(String file) {
    String path = within(file);
    FolderNames.check(folder, path);
    if (isSkipped(file, FolderNames.whyNoData(path))) {
      return false;
    } else if (FileName.of(file).equals(new FileName("metadata", "partial"))) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          file + " shows that mydumper has not finished. Wait for it, or dump again.");
    } else if (FolderNames.isUnfinished(path)) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          file
              + " is named as a file that is still being written. Wait for it, rename it, or remove"
              + " it.");
    }
    return true;
  }

  /** In a dump the definitions tell which files are rows, and those may have any format. */
  List<Input> choose(List<Input> files) throws IOException {
    Set<FileName> names =
        files.stream().map(file -> FileName.of(file.name())).collect(Collectors.toSet());
    boolean isDump =
        formats.format() == null
            && (expectsDump || names.stream().anyMatch(name -> isDumped(name, names)));
    OneFormat format =
        new OneFormat(
            formats.format(),
            formats.encoding(),
            "name the files to load, as with a pattern in quotes");
    List<Input> chosen = new ArrayList<>();
    for (Input file : files) {
      if (FileName.of(file.name()).equals(new FileName("toc", "dat"))) {
        // Has pg_dump's folder refused as that, and not for the files that come before this one.
        file.startOfText(formats.encoding());
      }
    }
    for (Input file : files) {
      Optional<String> whyNot;
      if ((isDump || formats.format() == InputFormat.SQL)
          && FolderNames.describesDump(within(file.name()))) {
        whyNot = Optional.of("describes the dump");
      } else {
        whyNot = isDump ? Optional.empty() : format.whyNot(file);
      }
      if (!isSkipped(file.name(), whyNot)) {
        chosen.add(file);
      }
    }
    if (chosen.isEmpty()) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          "%s holds no %s files. Check the path."
              .formatted(folder, formats.format() == null ? "data" : formats.format()));
    }
    return chosen;
  }

  /**
   * Whether it is named as Dumpling and mydumper name a table's definition, or as mysqldump names
   * its rows.
   */
  private static boolean isDumped(FileName name, Set<FileName> all) {
    return (name.isSchema() && name.stem().contains("."))
        || (name.extension().equals("txt") && all.contains(new FileName(name.stem(), "sql")));
  }

  private boolean isSkipped(String file, Optional<String> reason) {
    reason.ifPresent(why -> skipped.accept(new SkippedInput(file, Code.NOT_CSV, why)));
    return reason.isPresent();
  }

  private String within(String file) {
    return file.startsWith(folder) ? file.substring(folder.length()).replaceFirst("^/", "") : file;
  }
}
