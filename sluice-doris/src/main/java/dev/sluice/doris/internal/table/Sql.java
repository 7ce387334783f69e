package dev.sluice.doris.internal.table;

/** Names and text as they go into a statement. */
public final class Sql {
  private Sql() {}

  public static String name(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  public static String name(String database, String table) {
    return name(database) + "." + name(table);
  }

  public static String text(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
