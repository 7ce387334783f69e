package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.KeyColumns;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;

/** Decides a window's mode and key, from the options, the source, the cursor and the target. */
record Shapes(DeliveryOptions options, Schema schema, List<Integer> tableKey) {
  /**
   * For the window after a cursor. Throws {@link ErrorCode#FULL_RELOAD_NEEDED} if it cannot follow.
   */
  Cursor.Shape after(Cursor cursor) {
    Cursor.Shape before = cursor.shape();
    if (options.mode != null && options.mode != before.mode()) {
      throw new SluiceException(
          ErrorCode.TARGET_MISMATCH,
          "--mode is %s, but the target has been delivered to in %s mode. Leave --mode out, or deliver to another table."
              .formatted(options.mode, before.mode()));
    }
    List<Integer> key =
        options.key.isEmpty() ? inherited(before) : KeyColumns.ids(schema, options.key);
    if (before.mode() == DeliveryMode.UPSERT && !Set.copyOf(key).equals(Set.copyOf(before.key()))) {
      List<String> was = KeyColumns.names(cursor.schema(), before.key());
      List<String> is = KeyColumns.names(schema, key);
      throw reload(
          was.equals(is)
              ? "A column of the key %s was replaced by a new one of its name.".formatted(is)
              : "The key was %s, and is now %s.".formatted(was, is));
    }
    SchemaChanges.obstacle(cursor.schema(), schema)
        .ifPresent(
            cause -> {
              throw reload(cause);
            });
    return shape(before.mode(), before.key());
  }

  /** The last key, unless it has lost a column, or was the table's and that has changed. */
  private List<Integer> inherited(Cursor.Shape before) {
    boolean wasTables =
        Set.copyOf(before.key()).equals(Set.copyOf(before.tableKey())) && !tableKey.isEmpty();
    return wasTables || before.key().stream().anyMatch(id -> schema.findField(id) == null)
        ? tableKey
        : before.key();
  }

  /** For a first window or a reload. The cursor is the last one from the same source. */
  Cursor.Shape fresh(Target target, Optional<Cursor> cursor) {
    if (options.mode == DeliveryMode.APPEND) {
      return shape(DeliveryMode.APPEND, List.of());
    }
    List<Integer> key =
        options.key.isEmpty()
            ? cursor
                .filter(last -> last.mode() == DeliveryMode.UPSERT)
                .map(last -> inherited(last.shape()))
                .orElse(tableKey)
            : KeyColumns.ids(schema, options.key);
    DeliveryMode mode =
        options.mode != null
            ? options.mode
            : target
                .mode()
                .or(() -> cursor.filter(last -> options.key.isEmpty()).map(Cursor::mode))
                .orElse(key.isEmpty() ? DeliveryMode.APPEND : DeliveryMode.UPSERT);
    if (mode == DeliveryMode.UPSERT && key.isEmpty()) {
      if (target.key().isEmpty()
          || target.key().stream()
              .anyMatch(name -> schema.asStruct().caseInsensitiveField(name) == null)) {
        throw new SluiceException(
            ErrorCode.TARGET_MISMATCH,
            "Upserts need a key, and the table has none%s. Name one with --key."
                .formatted(
                    target.key().isEmpty()
                        ? ""
                        : ", nor the target's key columns " + target.key()));
      }
      key = KeyColumns.ids(schema, target.key());
    } else if (target.mode().equals(Optional.of(DeliveryMode.UPSERT))
        && target.key().isEmpty()
        && options.key.isEmpty()
        && cursor.isEmpty()) {
      throw new SluiceException(
          ErrorCode.TARGET_MISMATCH,
          "The target does not show its key, and under another than %s it would lose updates and deletes. Check it, and name it with --key."
              .formatted(KeyColumns.names(schema, key)));
    }
    return shape(mode, key);
  }

  private Cursor.Shape shape(DeliveryMode mode, List<Integer> key) {
    return new Cursor.Shape(
        SchemaParser.toJson(new Schema(schema.columns())),
        mode,
        mode == DeliveryMode.APPEND ? List.of() : key,
        tableKey);
  }

  private static SluiceException reload(String cause) {
    return new SluiceException(ErrorCode.FULL_RELOAD_NEEDED, cause);
  }
}
