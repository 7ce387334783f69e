package dev.sluice.cli.internal.load;

import dev.sluice.Resources;
import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.Lake;
import dev.sluice.load.Loader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a load works. A dry run makes no warehouse: if there is none, a temporary one stands in.
 */
final class LoadSite implements Closeable {
  private final Invocation sluice;
  private final boolean dryRun;
  private final Closer closer = new Closer();
  private final @Nullable Path temporary;

  LoadSite(Invocation sluice, boolean dryRun) throws IOException {
    this.sluice = sluice;
    this.dryRun = dryRun;
    Path folder = dryRun && !sluice.hasLocalLake() ? Files.createTempDirectory("sluice-") : null;
    this.temporary = folder;
    if (folder != null) {
      closer.add(() -> LocalFiles.deleteTree(folder));
    }
  }

  Resources resources() {
    return temporary == null ? sluice.resources() : sluice.resources(temporary);
  }

  /** Opens the lake, which stays open until this closes. */
  Loader loader() {
    Resources resources = resources();
    if (temporary != null && !sluice.hasCatalog()) {
      return new Loader(closer.add(Lake.local(temporary)), resources);
    }
    return new Loader(closer.add(dryRun ? sluice.openLake() : sluice.createLake()), resources);
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
