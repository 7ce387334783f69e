package dev.sluice.internal.mysql;

import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A column of a CREATE TABLE.
 *
 * @param numbered AUTO_INCREMENT
 * @param generated computed from other columns, and so never given
 * @param invisible left out where an INSERT names no columns
 * @param isBoolean declared as MySQL declares one, though it takes any small number
 */
public record SqlColumn(
    String name,
    SqlType type,
    Collation collation,
    boolean nullable,
    Default byDefault,
    boolean numbered,
    boolean generated,
    boolean invisible,
    boolean isBoolean) {
  /** The value of a column that a row leaves out. */
  public record Default(Kind kind, String text) {
    public static final Default NONE = new Default(Kind.NONE, "");

    /** The text is that of the literal, within any quotes. */
    public enum Kind {
      NONE,
      NUMBER,
      TEXT,
      HEX,
      BITS,
      NOW,
      COMPUTED
    }
  }

  public SqlColumn with(Collation other) {
    return new SqlColumn(
        name, type, other, nullable, byDefault, numbered, generated, invisible, isBoolean);
  }

  /**
   * A server shows a FLOAT with six digits, and a mark for what three bytes of UTF-8 cannot hold.
   * Then only it knows the default.
   */
  public SqlColumn withoutDoubtfulDefault() {
    String text = byDefault.text();
    boolean doubtful =
        type.family() == SqlType.Family.FLOAT
            ? text.replaceFirst("[eE].*", "").replaceAll("\\D", "").replaceFirst("^0+", "").length()
                >= 6
            : byDefault.kind() == Default.Kind.TEXT
                && (text.contains("?") || text.contains("\uFFFD"));
    return doubtful
        ? new SqlColumn(
            name,
            type,
            collation,
            nullable,
            new Default(Default.Kind.COMPUTED, ""),
            numbered,
            generated,
            invisible,
            isBoolean)
        : this;
  }

  /** Whether its collation decides when values are equal. */
  public boolean isText() {
    return type.family() == SqlType.Family.TEXT;
  }

  /** Text in the character set binary is bytes. */
  public Type lakeType() {
    return isText() && collation.charset().equals("binary")
        ? Types.BinaryType.get()
        : type.lakeType();
  }
}
