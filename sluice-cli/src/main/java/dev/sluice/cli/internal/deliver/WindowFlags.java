package dev.sluice.cli.internal.deliver;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.changes.DeleteLookup;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.cli.internal.command.Switch;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.DeliveryOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that decide what a delivery sends. */
final class WindowFlags {
  @Option(
      names = "--mode",
      paramLabel = "append|upsert",
      description = "Default: the target's; for a new one, upsert if there is a key.")
  private @Nullable DeliveryMode mode;

  @Option(
      names = "--key",
      paramLabel = "COLUMNS",
      description = "The key for upserts. Default: the table's, or the target's.")
  private List<String> key = new ArrayList<>();

  @Option(
      names = "--branch",
      paramLabel = "NAME",
      description = "The branch to follow. Default: the last one delivered, or main.")
  private @Nullable String branch;

  @Option(
      names = "--full-reload",
      description = "Replace all of the target's rows, through a staging table.")
  private boolean fullReload;

  @Option(
      names = "--from-snapshot",
      paramLabel = "ID|none",
      description =
          "With no cursor yet: the snapshot that the target holds. none sends everything.")
  private @Nullable String fromSnapshot;

  @Option(
      names = "--max-reread-rows",
      paramLabel = "N",
      description =
          "Refuse a window whose overwrites and equality deletes re-read more. Default: 50000000.")
  private @Nullable Long maxRereadRows;

  @Option(
      names = "--max-window-rows",
      paramLabel = "N",
      description = "Cut a backlog into windows of about this many changes. Default: 10000000.")
  private @Nullable Long maxWindowRows;

  @Option(
      names = "--chunk-size",
      paramLabel = "SIZE",
      description = "The most in one load. Default: 64m.")
  private @Nullable ByteSize chunkSize;

  @Option(
      names = "--pin",
      paramLabel = "on|off",
      description = "Tag the snapshots that the delivery needs, against expiry. Default: on.")
  private Switch pin = Switch.ON;

  @Option(
      names = "--read-compactions",
      description = "Compare a compaction's files instead of stepping over it.")
  private boolean readCompactions;

  @Option(
      names = "--look-up-deletes",
      paramLabel = "auto|on|off",
      description =
          "Keep a deleted key that another row still has. Default: auto, unless the key is proved"
              + " unique.")
  private DeleteLookup lookUpDeletes = DeleteLookup.AUTO;

  @Option(
      names = "--trust-state",
      description = "Go on where nothing shows that the state is its newest and only copy.")
  private boolean trustState;

  /** Whether an option makes sense for one table only. */
  boolean namesOneTable() {
    return fromSnapshot != null && !fromSnapshot.equalsIgnoreCase("none");
  }

  /** The option, if any, that is meant for one start only. */
  Optional<String> givenForOneStart() {
    return fullReload
        ? Optional.of("--full-reload")
        : Optional.ofNullable(fromSnapshot).map(snapshot -> "--from-snapshot");
  }

  DeliveryOptions build() {
    DeliveryOptions.Builder options =
        DeliveryOptions.builder()
            .fullReload(fullReload)
            .pin(pin == Switch.ON)
            .readCompactions(readCompactions)
            .lookUpDeletes(lookUpDeletes)
            .trustState(trustState);
    options.key(Parsing.names(key));
    Optional.ofNullable(mode).ifPresent(options::mode);
    Optional.ofNullable(branch).ifPresent(options::branch);
    Optional.ofNullable(fromSnapshot).map(WindowFlags::snapshot).ifPresent(options::fromSnapshot);
    Optional.ofNullable(maxRereadRows).ifPresent(options::maxRereadRows);
    Optional.ofNullable(maxWindowRows).ifPresent(options::maxWindowRows);
    Optional.ofNullable(chunkSize).ifPresent(options::chunkSize);
    return options.build();
  }

  private static OptionalLong snapshot(String text) {
    try {
      return text.equalsIgnoreCase("none")
          ? OptionalLong.empty()
          : OptionalLong.of(Long.parseLong(text));
    } catch (NumberFormatException e) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "--from-snapshot must be a snapshot id or none, not " + ValueText.quote(text) + ".",
          e);
    }
  }
}
