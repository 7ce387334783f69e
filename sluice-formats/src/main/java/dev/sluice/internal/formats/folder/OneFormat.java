package dev.sluice.internal.formats.folder;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.FileFormats;
import dev.sluice.internal.formats.FileName;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.bytes.NotText;
import dev.sluice.load.InputFormat;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Holds the files of a folder to one format, since a file of another is as likely a manifest or a
 * second copy as more rows.
 */
public final class OneFormat {
  /** The lists of files that Redshift and Athena write beside an unload. */
  private static final Pattern MANIFEST =
      Pattern.compile(
          "\\s*\\{\\s*\"entries\"\\s*:\\s*\\[\\s*(\\{\\s*\"url\"|])|s3://[^,\\s]+(\\n|$)");

  private static final Pattern NUMBERED = Pattern.compile("(?s).*\\d.*");

  private final @Nullable InputFormat wanted;
  private final @Nullable Charset encoding;
  private final String cure;
  private final Map<InputFormat, String> firstFiles = new EnumMap<>(InputFormat.class);
  private @Nullable Input firstCsv;

  /**
   * Starts with no files.
   *
   * @param wanted the format that the user named. Files that are plainly of another are left out
   * @param cure what else the user can do about a file that does not belong
   */
  public OneFormat(@Nullable InputFormat wanted, @Nullable Charset encoding, String cure) {
    this.wanted = wanted;
    this.encoding = encoding;
    this.cure = cure;
  }

  /** Counts a file that was taken earlier, by its name alone. */
  public void remember(String name) {
    FileFormats.byName(name).ifPresent(format -> firstFiles.putIfAbsent(format, name));
  }

  /** Offers a file that was taken earlier. It is opened only if a later one must be like it. */
  public void compareWith(Input earlier) {
    if (firstCsv == null
        && FileFormats.byName(earlier.name()).orElse(InputFormat.CSV) == InputFormat.CSV) {
      firstCsv = earlier;
    }
  }

  /** Takes the file in, or says why it is left out, or refuses it. */
  public Optional<String> whyNot(Input input) throws IOException {
    InputFormat named = FileFormats.byName(input.name()).orElse(null);
    boolean namedAsWanted = wanted != null && named == wanted;
    Input.Start start = input.start();
    if (start.isBlank()) {
      return namedAsWanted || (wanted == null && named != null)
          ? Optional.empty()
          : Optional.of("empty");
    } else if (FileName.of(input.name()).stem().endsWith("manifest") && start.is(MANIFEST)) {
      return Optional.of("a list of the folder's files");
    } else if (wanted != null && !namedAsWanted && NotText.isDocument(start.bytes())) {
      return notWanted();
    }
    InputFormat format = namedAsWanted ? requireNonNull(named) : FileFormats.of(input, encoding);
    if (format == InputFormat.CSV
        && named == null
        && (wanted == InputFormat.JSON || wanted == InputFormat.SQL)) {
      // If it is not that, its reader will say so.
      return Optional.empty();
    } else if (wanted != null && format != wanted) {
      return notWanted();
    }
    checkFormat(input, format);
    if (format == InputFormat.CSV) {
      checkText(input);
    }
    return Optional.empty();
  }

  private Optional<String> notWanted() {
    return Optional.of("not " + wanted + ", which --format asks for");
  }

  private void checkFormat(Input input, InputFormat format) {
    if (wanted == null && !firstFiles.isEmpty() && !firstFiles.containsKey(format)) {
      Map.Entry<InputFormat, String> other = firstFiles.entrySet().iterator().next();
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "The folder holds two formats: %s is %s, and %s is %s. Say which to take with --format, or %s."
              .formatted(other.getValue(), other.getKey(), input.name(), format, cure));
    }
    firstFiles.putIfAbsent(format, input.name());
  }

  /** Any text can be read as CSV, so one that is not named so must show that it belongs. */
  private void checkText(Input file) throws IOException {
    Input first = firstCsv;
    if (first == null || first.name().equals(file.name()) || !Files.exists(first.path())) {
      firstCsv = file;
      return;
    }
    boolean isNamed = FileFormats.byName(file.name()).isPresent();
    if ((isNamed && FileFormats.byName(first.name()).isPresent())
        || (endingOfPart(file).isPresent() && endingOfPart(file).equals(endingOfPart(first)))
        || firstLine(file).equals(firstLine(first))) {
      return;
    }
    throw new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s is not named as CSV, and starts with another line than %s, so it may not hold rows. If it does, end its name with .csv. If not, %s."
            .formatted((isNamed ? first : file).name(), (isNamed ? file : first).name(), cure));
  }

  /** Empty unless the file is numbered, as the parts of an export are. */
  private static Optional<String> endingOfPart(Input file) {
    FileName name = FileName.of(file.name());
    return NUMBERED.matcher(name.extension()).matches()
        ? Optional.of("")
        : Optional.of(name.extension()).filter(any -> NUMBERED.matcher(name.stem()).matches());
  }

  private String firstLine(Input file) throws IOException {
    return file.startOfText(encoding).lines().findFirst().orElse("");
  }
}
