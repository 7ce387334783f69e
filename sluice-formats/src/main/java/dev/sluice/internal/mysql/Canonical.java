package dev.sluice.internal.mysql;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value that is held as text the way a server would give it back, so that equal values are
 * equal text.
 */
public final class Canonical {
  private static final Pattern TIME =
      Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d):([0-5]\\d)(?:\\.(\\d{1,9}))?");
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d{1,99}\\.?\\d{0,99}|\\.\\d{1,99})([eE][-+]?\\d{1,3})?");
  private static final int MOST_HOURS = 838;

  private final SqlType type;

  private Canonical(SqlType type) {
    this.type = type;
  }

  /** Null if the column's values have only one spelling. */
  public static @Nullable Canonical of(SqlColumn column, Type cells, boolean onServer) {
    boolean applies =
        switch (column.type().family()) {
          case SET -> true;
          case DECIMAL -> cells.equals(column.lakeType());
          case TIME, UUID -> onServer;
          case TEXT -> onServer && column.type().name().equals("char");
          default -> false;
        };
    return applies && cells instanceof Types.StringType ? new Canonical(column.type()) : null;
  }

  /** Null if the text is no such value. */
  public @Nullable String of(String text) {
    return switch (type.family()) {
      case SET ->
          type.arguments().stream()
              .filter(List.of(text.split(",", -1))::contains)
              .collect(Collectors.joining(","));
      case DECIMAL ->
          NUMBER.matcher(text).matches() && ColumnLimits.hasDigitsOf(type, new BigDecimal(text))
              ? new BigDecimal(text).setScale(type.number(1)).toPlainString()
              : null;
      case TIME -> time(TIME.matcher(text));
      case UUID -> UUID.matcher(text).matches() ? text.toLowerCase(Locale.ROOT) : null;
      default -> text.endsWith(" ") ? null : text;
    };
  }

  /** Completes "the value ...", of one that {@link #of} refused. */
  public String misfit() {
    return ColumnLimits.misfit(
        type,
        switch (type.family()) {
          case DECIMAL -> "numbers within its digits";
          case TIME ->
              "HH:MM:SS within 838 hours, with %d places of seconds".formatted(type.number(0));
          case UUID -> "hexadecimal digits in groups of 8-4-4-4-12";
          default -> "no spaces at the end, since it would drop them";
        });
  }

  private @Nullable String time(Matcher parts) {
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > MOST_HOURS) {
      return null;
    }
    int places = type.number(0);
    String fraction = Objects.requireNonNullElse(parts.group(5), "") + "000000";
    String unsigned =
        String.format(
            Locale.ROOT,
            "%02d:%s:%s%s",
            Integer.parseInt(parts.group(2)),
            parts.group(3),
            parts.group(4),
            places == 0 ? "" : "." + fraction.substring(0, places));
    return fraction.substring(places).matches("0*")
        ? (unsigned.matches("[0:.]*") ? "" : parts.group(1)) + unsigned
        : null;
  }
}
