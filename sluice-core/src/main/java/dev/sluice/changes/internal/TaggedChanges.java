package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Digests;
import dev.sluice.internal.row.Records;
import dev.sluice.internal.row.RowView;
import dev.sluice.internal.text.ValueText;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;

/** Sorts a caller's own changes, so that the last for each key wins. */
public final class TaggedChanges {
  /** The column that says what happened to a row. */
  public static final String TAG = "_change_type";

  private final Schema schema;
  private final List<Integer> key;
  private final int[] keyColumns;
  private final MessageDigest digest = Digests.sha256();
  private long lastAfter = -1;

  /**
   * The changes, and what tells whether a replay is the same.
   *
   * @param digest of the columns, and of every tag and value in order
   */
  public record Staged(ChangeSource source, String digest) {}

  /** With no key every row must be an insert, and all are sent. */
  public TaggedChanges(Schema schema, List<Integer> key) {
    this.schema = schema;
    this.key = key;
    this.keyColumns = KeyColumns.positions(schema, key);
  }

  public Staged stage(Iterable<Record> records, Workspace workspace) throws IOException {
    ExternalSorter sorter = workspace.newSorter();
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    RowView row = new RowView(schema.columns().size());
    digest.update(SchemaParser.toJson(new Schema(schema.columns())).getBytes(UTF_8));
    long number = 0;
    try (ExternalSorter.EntryWriter out = sorter.newWriter()) {
      for (Record record : records) {
        ChangeTag tag = tag(record, ++number);
        encode(record, tag, number, value);
        digest.update(tag.code);
        digest.update(value.array(), 0, value.size());
        row.view(value);
        (key.isEmpty() ? sortKey.of(number) : sortKey.of(row, keyColumns))
            .put(out, 0, (number << Byte.SIZE) | tag.code, value);
        lastAfter = tag.isUpdate() ? number : lastAfter;
      }
    }
    sorter.sort();
    return new Staged(
        new SortedChanges(schema, key, sorter, LastWins::new), Digests.finish(digest));
  }

  private ChangeTag tag(Record record, long number) {
    Object value = record.getField(TAG);
    ChangeTag tag =
        Arrays.stream(ChangeTag.values())
            .filter(each -> value instanceof CharSequence text && each.name().contentEquals(text))
            .findFirst()
            .orElseThrow(
                () ->
                    refusal(
                        number,
                        "has %s in %s. Tag each row INSERT, UPDATE, UPDATE_BEFORE, UPDATE_AFTER or DELETE"
                            .formatted(
                                value == null ? "nothing" : ValueText.quote(value.toString()),
                                TAG)));
    if (key.isEmpty() && tag != ChangeTag.INSERT) {
      throw refusal(
          number,
          "is tagged "
              + tag
              + ", and append mode can only add rows. Deliver to a target with a unique key");
    }
    return tag;
  }

  private void encode(Record record, ChangeTag tag, long number, Buffer row) {
    row.clear();
    for (NestedField column : schema.columns()) {
      boolean needed =
          key.contains(column.fieldId())
              || (tag != ChangeTag.DELETE && tag != ChangeTag.UPDATE_BEFORE);
      Object value = needed ? record.getField(column.name()) : null;
      String name = ValueText.quote(column.name());
      if (needed
          && value == null
          && (column.isRequired() || record.struct().field(column.name()) == null)) {
        throw refusal(number, "has no value for the column " + name + ". Give it one");
      }
      try {
        Records.add(row, column.type(), value);
      } catch (ClassCastException | ArithmeticException e) {
        throw refusal(
            number,
            "has %s in the column %s, which is not exactly a %s. Mend the value or the schema"
                .formatted(ValueText.quote(String.valueOf(value)), name, column.type()));
      }
    }
  }

  private static SluiceException refusal(long number, String problem) {
    return new SluiceException(
        ErrorCode.WINDOW_REFUSED,
        "Row %d of the window %s. Nothing was sent.".formatted(number, problem));
  }

  /**
   * An UPDATE_BEFORE that an update follows acts as a delete. If the key has not changed, that
   * update then wins over it.
   */
  private final class LastWins extends Netting {
    private boolean any;

    @Override
    void begin() {
      any = false;
    }

    @Override
    void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException {
      boolean before = (byte) number == ChangeTag.UPDATE_BEFORE.code;
      if (!before || number >>> Byte.SIZE < lastAfter) {
        any = true;
        delete = before || (byte) number == ChangeTag.DELETE.code;
        take(entry);
      }
    }

    @Override
    long end() {
      return any ? 1 : 0;
    }
  }
}
