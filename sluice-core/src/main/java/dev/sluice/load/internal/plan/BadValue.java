package dev.sluice.load.internal.plan;

/** The cause of a refusal for a bad row, if one of its values was at fault. */
public final class BadValue extends Exception {
  private static final long serialVersionUID = 1L;

  private final String column;
  private final String value;

  public BadValue(String column, String value) {
    super("a value of the column " + column + " is at fault", null, false, false);
    this.column = column;
    this.value = value;
  }

  String column() {
    return column;
  }

  String value() {
    return value;
  }
}
