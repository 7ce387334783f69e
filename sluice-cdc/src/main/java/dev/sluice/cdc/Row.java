package dev.sluice.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row as the server sent it. Each value is a span of one array, so none is an object. Only a
 * {@link ValueDecoder} knows what the bytes mean.
 */
public final class Row {
  /** Stands where a change has no row. */
  public static final Row NONE = new Row(new byte[0], new int[0]);

  private static final int NULL = -1;
  private static final int UNCHANGED = -2;
  private static final int OVERSIZED = -3;

  private final int[] forms;

  /** Where each value starts and ends. A negative end says why there is none. */
  private final int[] spans;

  private byte[] data;

  /**
   * Makes a row whose values are all to be set.
   *
   * @param padded as the array of a {@link Buffer} is
   * @param forms for each column, how the server wrote it, in the database's own code
   */
  public Row(byte[] padded, int[] forms) {
    this.data = padded;
    this.forms = forms;
    this.spans = new int[2 * forms.length];
  }

  /** A row of values in UTF-8, each of the form zero. */
  public static Row ofTexts(List<@Nullable String> texts) {
    Buffer bytes = new Buffer(0);
    Row row = new Row(bytes.array(), new int[texts.size()]);
    for (int column = 0; column < texts.size(); column++) {
      String text = texts.get(column);
      if (text == null) {
        row.setNull(column);
      } else {
        int from = bytes.size();
        bytes.add(Buffer.of(text.getBytes(UTF_8)));
        row.set(column, from, bytes.size());
      }
    }
    row.setData(bytes.array());
    return row;
  }

  public void setData(byte[] padded) {
    data = padded;
  }

  public void set(int column, int from, int to) {
    spans[2 * column] = from;
    spans[2 * column + 1] = to;
  }

  public void setNull(int column) {
    set(column, 0, NULL);
  }

  /** An update has kept the value, and the log has left it out. */
  public void setUnchanged(int column) {
    set(column, 0, UNCHANGED);
  }

  /** The value was passed over as {@link Oversized}. */
  public void setOversized(int column) {
    set(column, 0, OVERSIZED);
  }

  public int columns() {
    return forms.length;
  }

  public boolean isNone() {
    return forms.length == 0;
  }

  public boolean hasValue(int column) {
    return to(column) >= 0;
  }

  public boolean isNull(int column) {
    return to(column) == NULL;
  }

  public boolean isUnchanged(int column) {
    return to(column) == UNCHANGED;
  }

  public boolean isOversized(int column) {
    return to(column) == OVERSIZED;
  }

  public byte[] data() {
    return data;
  }

  public int from(int column) {
    return spans[2 * column];
  }

  public int to(int column) {
    return spans[2 * column + 1];
  }

  public int form(int column) {
    return forms[column];
  }

  public byte[] bytes(int column) {
    return Arrays.copyOfRange(data, from(column), to(column));
  }

  public String utf8(int column) {
    return new String(data, from(column), to(column) - from(column), UTF_8);
  }

  /** Whether another row of the same columns surely has the same in one of them. */
  public boolean agreesWith(Row other, int column) {
    return (hasValue(column) && other.hasValue(column))
        ? Arrays.equals(
            data, from(column), to(column), other.data, other.from(column), other.to(column))
        : (isNull(column) && other.isNull(column));
  }
}
