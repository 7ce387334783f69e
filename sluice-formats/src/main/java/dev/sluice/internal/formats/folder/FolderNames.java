package dev.sluice.internal.formats.folder;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.Optional;
import java.util.regex.Pattern;

/** What the name of a file in a folder tells. Each method takes its path within the folder. */
public final class FolderNames {
  private static final Pattern UNCOMMITTED = Pattern.compile("(^|/)_temporary/");
  private static final Pattern OF_TOOLS = Pattern.compile("(^|/)(__MACOSX|_spark_metadata)/");
  private static final Pattern MARKER =
      lastName(
          "_SUCCESS(\\..*)?|_(common_)?metadata|_(started|committed)_\\w+|_orc_acid_version|.*_\\$folder\\$"
              + "|.*\\.(csv|txt)\\.metadata|Thumbs\\.db|desktop\\.ini|~\\$.*"
              + "|.*\\.(crc|md5|sha1|sha256|sha512)|(MD5|SHA\\d+)SUMS"
              + "|(README|LICEN[CS]E|NOTICE|COPYING)(\\.(txt|rst|html|pdf))?|.*\\.md");
  private static final Pattern DUMP_NOTES =
      lastName("(.*-)?metadata|.*-checksum|.*\\.(log|sh)|export_(tables_)?info_.*\\.json");
  private static final Pattern UNFINISHED =
      lastName(".*\\.(tmp|temp|part|partial|filepart|crdownload|inprogress|_COPYING_)");
  private static final Pattern BACKUP = lastName(".*(\\.(bak|old|orig)|~)");
  private static final Pattern TABLE_METADATA =
      Pattern.compile("(^|/)(_delta_log/|metadata/[^/]*\\.metadata\\.json$)");

  private FolderNames() {}

  private static Pattern lastName(String regex) {
    return Pattern.compile("(?is)(.*/)?+(" + regex + ")");
  }

  /** The reason, if the file certainly holds no rows to take. */
  public static Optional<String> whyNoData(String path) {
    if (UNCOMMITTED.matcher(path).find()) {
      return Optional.of("in a folder of output that a job has not committed");
    }
    return OF_TOOLS.matcher(path).find() || MARKER.matcher(path).matches()
        ? Optional.of("a marker, a checksum or a note")
        : Optional.empty();
  }

  /** Whether it is what the tool that made a dump says of that dump. */
  public static boolean describesDump(String path) {
    return DUMP_NOTES.matcher(path).matches();
  }

  /** Whether it is named as tools name a file while they write it. */
  public static boolean isUnfinished(String path) {
    return UNFINISHED.matcher(path).matches();
  }

  /** Refuses a file that shows that the folder's files are not simply its rows. */
  public static void check(String folder, String path) {
    if (TABLE_METADATA.matcher(path).find()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          folder
              + " holds a Delta or Iceberg table, and only that tells which of its files count."
              + " Export the rows, or name the files.");
    } else if (BACKUP.matcher(path).matches() && whyNoData(path).isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s holds %s, which is named as an older copy of a file. Rename it, or move it out."
              .formatted(folder, path));
    }
  }
}
