package dev.sluice.doris.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.doris.internal.client.DorisVersion;
import dev.sluice.doris.internal.table.DorisTable;
import dev.sluice.doris.internal.table.DorisType;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.types.Types.NestedField;

/** Refuses what the cluster's release would change and still report as loaded. */
final class ReleaseCheck {
  private ReleaseCheck() {}

  /** The code says whether the user chose CSV for this run, or an earlier one began with it. */
  static void forCsv(Cluster cluster, List<NestedField> fields, ErrorCode code) throws IOException {
    Optional<DorisVersion> version = cluster.identity().version();
    String cure =
        code == ErrorCode.UNSUPPORTED ? "Leave --format out." : "The window was begun as CSV.";
    if (version.map(DorisVersion::misreadsEscapes).orElse(true)) {
      throw new SluiceException(
          code, "%s, and CSV needs 2.1.6, 3.0.1 or later. %s".formatted(describe(version), cure));
    }
    for (NestedField field : fields) {
      if (field.name().contains(".") && !version.orElseThrow().matchesDottedNames()) {
        throw new SluiceException(
            code,
            "%s, which would leave the column %s of CSV empty, because its name has a dot. %s"
                .formatted(describe(version), ValueText.quote(field.name()), cure));
      }
    }
  }

  /** The columns are those that the fields go into. */
  static void forNested(Cluster cluster, List<DorisTable.Column> columns) throws IOException {
    for (DorisTable.Column column : columns) {
      if (column.type().hasChild(DorisType::isText)
          && cluster.identity().version().map(DorisVersion::misreadsEscapes).orElse(true)) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "%s, and the strings inside the column %s need 2.1.6, 3.0.1 or later: earlier releases add backslashes to them. Upgrade Doris, make the column STRING or JSON, or --exclude it."
                .formatted(describe(cluster.identity().version()), ValueText.quote(column.name())));
      }
    }
  }

  private static String describe(Optional<DorisVersion> version) {
    return version
        .map(known -> "The cluster runs Doris " + known)
        .orElse(
            "Neither SQL nor a backend's /api/be_version_info tells which Doris the cluster runs");
  }
}
