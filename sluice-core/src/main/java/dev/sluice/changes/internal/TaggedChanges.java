package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Digests;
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

  /** Whether an update directly follows every UPDATE_BEFORE. */
  private boolean paired = true;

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
    Groups groups = new Groups(workspace);
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    RowView row = new RowView(schema.columns().size());
    digest.update(SchemaParser.toJson(new Schema(schema.columns())).getBytes(UTF_8));
    long number = 0;
    boolean awaitsUpdate = false;
    try (ExternalSorter.EntryWriter out = groups.sorter().newWriter()) {
      for (Record record : records) {
        ChangeTag tag = tag(record, ++number);
        encode(record, tag, number, value);
        digest.update(tag.code);
        digest.update(value.array(), 0, value.size());
        row.view(value);
        (key.isEmpty() ? sortKey.of(number) : sortKey.of(row, keyColumns))
            .put(out, 0, (number << Byte.SIZE) | tag.code, value);
        paired &= !awaitsUpdate || tag.isUpdate();
        awaitsUpdate = tag == ChangeTag.UPDATE_BEFORE;
      }
    }
    paired &= !awaitsUpdate;

    return new Staged(
        new SortedChanges(schema, key, groups, LastWins::new), Digests.finish(digest));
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
      if (needed
          && value == null
          && (column.isRequired() || record.struct().field(column.name()) == null)) {
        throw refusal(
            number,
            "has no value for the column " + ValueText.quote(column.name()) + ". Give it one");
      }
      try {
        Records.add(row, column.type(), NamedFields.inOrder(column.type(), value));
      } catch (ClassCastException | ArithmeticException | IllegalArgumentException e) {
        throw refusal(
            number,
            "has %s in the column %s, which is not exactly a %s. Mend the value or the schema"
                .formatted(
                    ValueText.quote(String.valueOf(value)),
                    ValueText.quote(column.name()),
                    column.type()));
      }
    }
  }

  private static SluiceException refusal(long number, String problem) {
    return new SluiceException(
        ErrorCode.WINDOW_REFUSED,
        "Row %d of the window %s. Nothing was sent.".formatted(number, problem));
  }

  /**
   * An UPDATE_BEFORE that is paired acts as a delete. If the key has not changed, its update then
   * wins over it. One that is not paired puts every pair of the window in doubt, since the rows may
   * come in another order: none then deletes, and each must be seen to belong to an update of its
   * own key.
   */
  private final class LastWins extends Netting {
    private long spareUpdates;

    /** The row of an UPDATE_BEFORE that is the key's last so far and does not delete, or 0. */
    private long undecided;

    @Override
    void begin() {
      spareUpdates = 0;
      undecided = 0;
    }

    @Override
    public void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException {
      byte code = (byte) number;
      if (code == ChangeTag.UPDATE_BEFORE.code && !paired) {
        spareUpdates--;
        undecided = number >>> Byte.SIZE;
      } else {
        spareUpdates +=
            code == ChangeTag.UPDATE.code || code == ChangeTag.UPDATE_AFTER.code ? 1 : 0;
        undecided = 0;
        delete = code == ChangeTag.UPDATE_BEFORE.code || code == ChangeTag.DELETE.code;
        take(entry);
      }
    }

    @Override
    long end() {
      if (undecided != 0 && spareUpdates < 0) {
        throw refusal(
            undecided,
            "is an UPDATE_BEFORE, and nothing shows whether its key has changed. Put each"
                + " UPDATE_BEFORE directly before its UPDATE_AFTER, in the same window");
      }
      return 1;
    }
  }
}
