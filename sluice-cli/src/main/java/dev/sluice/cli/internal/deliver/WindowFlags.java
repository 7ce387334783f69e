package dev.sluice.cli.internal.deliver;

import dev.sluice.ByteSize;
import dev.sluice.DroppedColumns;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.changes.DeleteLookup;
import dev.sluice.cli.internal.command.Flags;
import dev.sluice.cli.internal.command.Parsing;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.DeliveryOptions;
import java.util.Optional;
import java.util.OptionalLong;

/** The options that decide what a delivery sends. */
final class WindowFlags extends Flags<DeliveryOptions.Builder> {
  WindowFlags() {
    flag("--mode append|upsert", "Default: the target's; for a new one, upsert if there is a key.")
        .as(DeliveryMode.class, DeliveryOptions.Builder::mode);
    flag("--key COLUMNS", "The key for upserts. Default: the table's, or the target's.")
        .all(String.class, (options, lists) -> options.key(Parsing.names(lists)));
    flag("--branch NAME", "The branch to follow. Default: the last one delivered, or main.")
        .text(DeliveryOptions.Builder::branch);
    flag("--full-reload", "Replace all of the target's rows, through a staging table.")
        .alone(DeliveryOptions.Builder::fullReload);
    flag(
            "--from-snapshot ID|none",
            "With no cursor yet: the snapshot that the target holds. none sends everything.")
        .text((options, text) -> options.fromSnapshot(snapshot(text)));
    flag(
            "--max-reread-rows N",
            "Refuse a window whose overwrites and equality deletes re-read more. Default:"
                + " 50000000.")
        .as(Long.class, DeliveryOptions.Builder::maxRereadRows);
    flag(
            "--max-window-rows N",
            "Cut a backlog into windows of about this many changes. Default: 10000000.")
        .as(Long.class, DeliveryOptions.Builder::maxWindowRows);
    flag(
            "--dropped-columns keep|drop",
            "In the target, once the table has dropped them. Default: keep.")
        .as(DroppedColumns.class, DeliveryOptions.Builder::droppedColumns);
    flag("--chunk-size SIZE", "The most in one load. Default: 64m.")
        .as(ByteSize.class, DeliveryOptions.Builder::chunkSize);
    flag("--pin on|off", "Tag the snapshots that the delivery needs, against expiry. Default: on.")
        .onOff(DeliveryOptions.Builder::pin);
    flag("--read-compactions", "Compare a compaction's files instead of stepping over it.")
        .alone(DeliveryOptions.Builder::readCompactions);
    flag(
            "--look-up-deletes auto|on|off",
            "Keep a deleted key that another row still has. Default: auto, unless the key is proved"
                + " unique.")
        .as(DeleteLookup.class, DeliveryOptions.Builder::lookUpDeletes);
    flag("--trust-state", "Go on where nothing shows that the state is its newest and only copy.")
        .alone(DeliveryOptions.Builder::trustState);
  }

  /** Whether an option makes sense for one table only. */
  boolean namesOneTable() {
    return !this.<String>value("--from-snapshot").orElse("none").equalsIgnoreCase("none");
  }

  /** The option, if any, that is meant for one start only. */
  Optional<String> givenForOneStart() {
    return this.<Boolean>value("--full-reload").orElse(false)
        ? Optional.of("--full-reload")
        : value("--from-snapshot").map(snapshot -> "--from-snapshot");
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
