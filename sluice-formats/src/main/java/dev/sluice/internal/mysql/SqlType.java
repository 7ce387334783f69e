package dev.sluice.internal.mysql;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A column's type as MySQL writes it, less what only affects display.
 *
 * @param arguments lengths, digits or labels
 */
public record SqlType(String name, List<String> arguments, boolean unsigned) {
  private static final int FLOAT_BITS = 24;

  /** In capitals, as no name is that was read from SQL. */
  private static final String FOREIGN_VALUE = "VALUE";

  private static final String FOREIGN_LIST = "LIST";
  private static final List<String> INTEGERS =
      List.of("tinyint", "smallint", "mediumint", "int", "bigint");
  private static final List<Integer> INTEGER_BITS = List.of(8, 16, 24, 32, 64);
  private static final List<String> TEXTS = List.of("tinytext", "text", "mediumtext", "longtext");
  private static final List<String> BLOBS = List.of("tinyblob", "blob", "mediumblob", "longblob");
  private static final Map<String, String> SYNONYMS =
      Map.ofEntries(
          Map.entry("integer", "int"),
          Map.entry("int1", "tinyint"),
          Map.entry("int2", "smallint"),
          Map.entry("int3", "mediumint"),
          Map.entry("int4", "int"),
          Map.entry("int8", "bigint"),
          Map.entry("numeric", "decimal"),
          Map.entry("dec", "decimal"),
          Map.entry("fixed", "decimal"),
          Map.entry("bool", "tinyint"),
          Map.entry("boolean", "tinyint"),
          Map.entry("real", "double"),
          Map.entry("character", "char"),
          Map.entry("nchar", "char"),
          Map.entry("nvarchar", "varchar"));

  /** How the values of a type are read. */
  public enum Family {
    INTEGER,
    YEAR,
    BIT,
    DECIMAL,
    FLOAT,
    DOUBLE,
    DATE,
    TIME,
    DATETIME,
    TIMESTAMP,
    TEXT,
    ENUM,
    SET,
    JSON,
    BYTES,
    UUID,
    INET,
    /** A type of another server, known only by the lake's type for it. */
    FOREIGN,
    UNKNOWN
  }

  /** The type of another server's column. It is primitive, or a list of such. */
  public static SqlType heldAs(Type lakeType) {
    return lakeType.isListType()
        ? new SqlType(FOREIGN_LIST, List.of(lakeType.asListType().elementType().toString()), false)
        : new SqlType(FOREIGN_VALUE, List.of(lakeType.toString()), false);
  }

  public static SqlType read(Tokens tokens) {
    String word = tokens.next().toLowerCase(Locale.ROOT);
    String name = tokens.take("VARYING") ? "varchar" : SYNONYMS.getOrDefault(word, word);
    tokens.take("PRECISION");
    List<String> arguments = tokens.list();
    boolean unsigned = tokens.take("UNSIGNED", "ZEROFILL");
    if (INTEGERS.contains(name)
        || name.equals("year")
        || (name.contains("time") && arguments.equals(List.of("0")))) {
      arguments = List.of();
    } else if (name.equals("float") && arguments.size() == 1) {
      boolean wide = new SqlType(name, arguments, unsigned).number(0) > FLOAT_BITS;
      return new SqlType(wide ? "double" : name, List.of(), unsigned);
    } else if (arguments.isEmpty()) {
      arguments =
          switch (name) {
            case "decimal" -> List.of("10", "0");
            case "bit", "char", "binary" -> List.of("1");
            default -> arguments;
          };
    }
    return new SqlType(name, arguments, unsigned);
  }

  /** The most bytes in one of the large types of text and bytes. Otherwise zero. */
  public long mostBytes() {
    int rank = Math.max(TEXTS.indexOf(name), BLOBS.indexOf(name));
    return rank < 0 || !arguments.isEmpty() ? 0 : (1L << (8 * (rank + 1))) - 1;
  }

  @Override
  public String toString() {

    return name
        + (arguments.isEmpty() || hasLabels() ? "" : "(" + String.join(",", arguments) + ")")
        + (unsigned ? " unsigned" : "");
  }

  public Family family() {
    return switch (name) {
      case "tinyint", "smallint", "mediumint", "int", "bigint" -> Family.INTEGER;
      case "year" -> Family.YEAR;
      case "bit" -> Family.BIT;
      case "decimal" -> Family.DECIMAL;
      case "float" -> Family.FLOAT;
      case "double" -> Family.DOUBLE;
      case "date" -> Family.DATE;
      case "time" -> Family.TIME;
      case "datetime" -> Family.DATETIME;
      case "timestamp" -> Family.TIMESTAMP;
      case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> Family.TEXT;
      case "enum" -> Family.ENUM;
      case "set" -> Family.SET;
      case "json" -> Family.JSON;
      case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector" ->
          Family.BYTES;
      case "geometry",
          "point",
          "linestring",
          "polygon",
          "multipoint",
          "multilinestring",
          "multipolygon",
          "geometrycollection",
          "geomcollection" ->
          Family.BYTES;
      case "uuid" -> Family.UUID;
      case "inet4", "inet6" -> Family.INET;
      case FOREIGN_VALUE, FOREIGN_LIST -> Family.FOREIGN;
      default -> Family.UNKNOWN;
    };
  }

  public boolean hasLabels() {
    return family() == Family.ENUM || family() == Family.SET;
  }

  /** Whether it is one of MySQL's types that hold a date. */
  public boolean isDated() {
    return family() == Family.DATE || family() == Family.DATETIME || family() == Family.TIMESTAMP;
  }

  /** A length or a count of digits. Zero if it is not given. */
  public int number(int index) {
    return index < arguments.size() && arguments.get(index).matches("\\d{1,9}")
        ? Integer.parseInt(arguments.get(index))
        : 0;
  }

  /**
   * What the number stands for in an ENUM, where it counts the labels from 1, or in a SET, where
   * its bits choose among them. Null if the column lacks such a label.
   */
  public @Nullable String labels(long number) {
    if (family() == Family.ENUM) {
      return number < 1 || number > arguments.size() ? null : arguments.get((int) number - 1);
    }
    BitSet bits = BitSet.valueOf(new long[] {number});
    return bits.length() > arguments.size()
        ? null
        : bits.stream().mapToObj(arguments::get).collect(Collectors.joining(","));
  }

  public int integerBits() {
    return INTEGER_BITS.get(INTEGERS.indexOf(name));
  }

  public Type lakeType() {
    return switch (family()) {
      case INTEGER -> whole(integerBits() + (unsigned ? 1 : 0));
      case YEAR -> Types.IntegerType.get();
      case BIT -> number(0) == 1 ? Types.BooleanType.get() : whole(number(0) + 1);
      case DECIMAL ->
          number(0) > MOST_DIGITS
              ? Types.StringType.get()
              : Types.DecimalType.of(number(0), number(1));
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case DATE -> Types.DateType.get();
      case TIME -> Types.TimeType.get();
      case DATETIME -> Types.TimestampType.withoutZone();
      case TIMESTAMP -> Types.TimestampType.withZone();
      case TEXT, ENUM, SET, JSON, UUID, INET -> Types.StringType.get();
      case BYTES, UNKNOWN -> Types.BinaryType.get();
      case FOREIGN -> {
        Type value = Types.fromPrimitiveString(arguments.get(0));
        yield name.equals(FOREIGN_LIST) ? Types.ListType.ofOptional(0, value) : value;
      }
    };
  }

  private static Type whole(int signedBits) {
    return signedBits <= Integer.SIZE
        ? Types.IntegerType.get()
        : signedBits <= Long.SIZE ? Types.LongType.get() : Types.DecimalType.of(20, 0);
  }

  /** Whether a change to that type keeps every value, in the source and in the lake. */
  public boolean widensTo(SqlType other) {
    return equals(other)
        || (keepsValuesIn(other)
            && TypeUtil.isPromotionAllowed(lakeType(), other.lakeType().asPrimitiveType()));
  }

  private boolean keepsValuesIn(SqlType other) {
    if (unsigned != other.unsigned) {
      return false;
    } else if (family() != other.family()) {
      return family() == Family.FLOAT
          && other.family() == Family.DOUBLE
          && other.arguments.isEmpty();
    }
    return switch (family()) {
      case INTEGER -> integerBits() <= other.integerBits();
      case DECIMAL -> number(0) <= other.number(0) && number(1) == other.number(1);
      case ENUM, SET ->
          arguments.size() < other.arguments.size()
              && other.arguments.subList(0, arguments.size()).equals(arguments);
      case TEXT ->
          growsInto(other, "varchar", TEXTS)
              || (name.equals("char")
                  && other.name.endsWith("char")
                  && number(0) <= other.number(0));
      case BYTES -> growsInto(other, "varbinary", BLOBS);
      default -> false;
    };
  }

  /** No value of a varying type is longer than the second of the large types holds. */
  private boolean growsInto(SqlType other, String varying, List<String> large) {
    if (name.equals(varying) && other.name.equals(varying)) {
      return number(0) <= other.number(0);
    }
    int rank = name.equals(varying) ? 1 : large.indexOf(name);
    return rank >= 0 && other.arguments.isEmpty() && rank <= large.indexOf(other.name);
  }
}
