package dev.sluice.mysql.internal.sink;

import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.mysql.Tokens;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Which of MySQL's types a field gets in a new table, and which others can take its values. */
final class MySqlTypes {
  /** InnoDB's and TiDB's limit for a key. */
  private static final int KEY_BYTES = 3072;

  private static final int BYTES_OF_OTHER_PARTS = 144;
  private static final int LONGEST_KEY_TEXT = 512;

  private MySqlTypes() {}

  static String of(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> "tinyint(1)";
      case INTEGER -> "int";
      case LONG -> "bigint";
      case FLOAT -> "float";
      case DOUBLE -> "double";
      case DECIMAL ->
          "decimal(%d,%d)"
              .formatted(
                  ((Types.DecimalType) type).precision(), ((Types.DecimalType) type).scale());
      case DATE -> "date";
      case TIME -> "time(6)";
      case TIMESTAMP, TIMESTAMP_NANO -> "datetime(6)";
      case UUID -> "char(36)";
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> "longblob";
      // MySQL's JSON would turn decimals into doubles.
      case STRING, STRUCT, LIST, MAP, VARIANT, UNKNOWN -> "longtext";
    };
  }

  /**
   * The type of one column of a key.
   *
   * @param collation one that compares every character, trailing spaces too
   */
  static String inKey(Type type, List<Type> key, String collation) {
    long varying = key.stream().filter(part -> of(part).startsWith("long")).count();
    long share = (KEY_BYTES - BYTES_OF_OTHER_PARTS * (key.size() - varying)) / Math.max(1, varying);
    return switch (of(type)) {
      case "longtext" ->
          "varchar(%d) COLLATE %s".formatted(Math.min(LONGEST_KEY_TEXT, share / 4), collation);
      case "longblob" -> "varbinary(%d)".formatted(Math.min(LONGEST_KEY_TEXT, share));
      default -> of(type);
    };
  }

  /** Whether the column is what a new table would have for the type. */
  static boolean isUsual(SqlColumn column, Type type) {
    return column.type().equals(SqlType.read(Tokens.of(of(type))));
  }

  /** Whether it is a kind of column for such values. Each is still checked. */
  static boolean takes(SqlColumn column, Type type) {
    SqlType.Family family =
        column.lakeType() instanceof Types.BinaryType && column.isText()
            ? SqlType.Family.BYTES
            : column.type().family();
    Set<SqlType.Family> fitting =
        switch (type.typeId()) {
          case BOOLEAN -> EnumSet.of(SqlType.Family.INTEGER, SqlType.Family.BIT);
          case INTEGER, LONG, DECIMAL ->
              EnumSet.of(
                  SqlType.Family.INTEGER,
                  SqlType.Family.DECIMAL,
                  SqlType.Family.BIT,
                  SqlType.Family.YEAR);
          case FLOAT -> EnumSet.of(SqlType.Family.FLOAT, SqlType.Family.DOUBLE);
          case DOUBLE -> EnumSet.of(SqlType.Family.DOUBLE);
          case DATE -> EnumSet.of(SqlType.Family.DATE);
          case TIME -> EnumSet.of(SqlType.Family.TIME);
          case TIMESTAMP, TIMESTAMP_NANO ->
              type.toString().startsWith("timestamptz")
                  ? EnumSet.of(SqlType.Family.DATETIME, SqlType.Family.TIMESTAMP)
                  : EnumSet.of(SqlType.Family.DATETIME);
          case UUID -> EnumSet.of(SqlType.Family.TEXT, SqlType.Family.UUID);
          case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> EnumSet.of(SqlType.Family.BYTES);
          case STRING -> EnumSet.of(SqlType.Family.TEXT, SqlType.Family.ENUM, SqlType.Family.SET);
          case STRUCT, LIST, MAP, VARIANT, UNKNOWN -> EnumSet.of(SqlType.Family.TEXT);
        };
    return fitting.contains(family) && !column.generated();
  }
}
