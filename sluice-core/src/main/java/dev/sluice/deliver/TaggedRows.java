package dev.sluice.deliver;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.changes.internal.TaggedChanges;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/**
 * A window of a caller's own changes, each tagged in the column {@value #CHANGE_TYPE}.
 *
 * <p>{@code INSERT}, {@code UPDATE_AFTER} and {@code UPDATE} are upserts, and {@code DELETE}
 * deletes. An {@code UPDATE_BEFORE} belongs directly before its update, in the same window. It is
 * dropped, unless that update changes the key: then the old key is deleted. One that stands
 * elsewhere, and may be half of such a change, refuses the window. The last action for a key wins.
 */
public final class TaggedRows {
  /** The name of the column that holds each row's tag. */
  public static final String CHANGE_TYPE = TaggedChanges.TAG;

  final String sourceId;
  final String from;
  final String to;
  final Schema schema;
  final Iterable<Record> records;

  private TaggedRows(
      String sourceId, String from, String to, Schema schema, Iterable<Record> records) {
    this.sourceId = requireNonNull(sourceId, "sourceId");
    this.from = requireNonNull(from, "from");
    this.to = requireNonNull(to, "to");
    this.schema =
        new Schema(
            schema.columns().stream().filter(column -> !column.name().equals(CHANGE_TYPE)).toList(),
            schema.identifierFieldIds());
    this.records = requireNonNull(records, "records");
  }

  /**
   * Changes as Iceberg's generic records.
   *
   * @param sourceId names the stream, whose windows must follow one another
   * @param from the position at which the window before ended; positions are only compared
   * @param schema the columns to deliver, with or without the tag. Its field ids must stay the same
   *     from window to window, and its identifier fields are the default key
   * @param records read once, in order, by column name, as are the records that they hold for
   *     structs. A deleted row needs only its key
   */
  public static TaggedRows of(
      String sourceId, String from, String to, Schema schema, Iterable<Record> records) {
    if (from.equals(to)) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "A window must end at another position than it starts at, but both are "
              + ValueText.quote(to)
              + ".");
    }
    return new TaggedRows(sourceId, from, to, schema, records);
  }
}
