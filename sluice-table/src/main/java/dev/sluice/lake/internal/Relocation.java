package dev.sluice.lake.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Iceberg stores absolute paths, so the catalog of a warehouse that was copied or moved still names
 * the files at the old place. This tells that from a table that was registered from elsewhere.
 */
final class Relocation {
  private final Path warehouse;

  Relocation(Path warehouse) {
    this.warehouse = warehouse;
  }

  /** Refuses to write or delete a file of the warehouse that this one is a copy of. */
  void checkChange(Path file) {
    if (file.startsWith(warehouse)) {
      return;
    }
    for (Path other = file.getParent(); other != null; other = other.getParent()) {
      Path inside = other.relativize(file);
      if (inside.getNameCount() > 2
          && Files.exists(other.resolve(LocalWarehouse.CATALOG))
          && Files.isDirectory(warehouse.resolve(inside.subpath(0, 2)))
          && !isThisWarehouse(other)) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "%s is a copy of %s. Iceberg stores absolute paths, so a change here would write and delete files there. Use the original, or put the copy in its place."
                .formatted(warehouse, other));
      }
    }
  }

  private boolean isThisWarehouse(Path other) {
    try {
      return Files.isSameFile(other, warehouse);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Explains a table's missing metadata file, if that is in this warehouse instead. */
  void checkMissing(Path file) {
    for (Path other = file.getParent(); other != null; other = other.getParent()) {
      if (Files.exists(warehouse.resolve(other.relativize(file)))) {
        // Iceberg would try again for minutes after any other kind of exception.
        throw new NotFoundException(
            new SluiceException(
                ErrorCode.IO_ERROR,
                "%s was moved from %s, and Iceberg stores absolute paths. Move it back, or make that path a link to it."
                    .formatted(warehouse, other)),
            "File does not exist: %s",
            file);
      }
    }
  }
}
