package dev.sluice.internal.formats.events;

import static dev.sluice.internal.json.JsonObject.quoted;

import dev.sluice.internal.json.JsonObject;
import java.util.Locale;
import java.util.regex.Pattern;

/** The kinds of JSON around a change that Sluice reads. */
public enum Envelope {
  DEBEZIUM("Debezium's JSON"),
  CANAL("Canal's JSON"),
  MAXWELL("Maxwell's JSON");

  private static final byte[] DATABASE = quoted("database");
  private static final byte[] TYPE = quoted("type");
  private static final byte[] IS_DDL = quoted("isDdl");
  private static final byte[] DATA = quoted("data");
  private static final byte[] OLD = quoted("old");
  private static final byte[] SQL = quoted("sql");
  private static final byte[] TS = quoted("ts");
  private static final Pattern MAXWELL_TYPE =
      Pattern.compile("insert|update|delete|(bootstrap|table|database)-[a-z]+");

  final String title;

  Envelope(String title) {
    this.title = title;
  }

  /** Whose an object is. Debezium's stands for all others too, since its rows may have none. */
  static Envelope of(JsonObject object) {
    String type = object.string(TYPE);
    if (type == null) {
      return DEBEZIUM;
    } else if (object.find(IS_DDL) >= 0 && (object.find(DATA) >= 0 || object.find(SQL) >= 0)) {
      return CANAL;
    } else if (object.find(DATABASE) < 0 || object.find(TS) < 0) {
      return DEBEZIUM;
    }
    boolean hasRow = object.kind(DATA) == '{' || object.kind(OLD) == '{';
    // TiCDC has types of its own for some DDL, and sends the table before and after with each.
    boolean hasDdl = object.find(SQL) >= 0;
    return (hasRow && hasDdl && object.find(quoted("def")) >= 0)
            || ((hasRow || hasDdl) && MAXWELL_TYPE.matcher(type).matches())
        ? MAXWELL
        : DEBEZIUM;
  }

  /** The value of {@code --format} that names it. */
  String flag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
