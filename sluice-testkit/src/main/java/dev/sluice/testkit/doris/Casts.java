package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Doris's lenient cast from text: whatever does not parse or fit becomes NULL. */
record Casts(Settings settings, ZoneId zone) {
  private static final Pattern INTEGER = Pattern.compile("[-+]?\\d+");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,4})?");
  private static final Pattern NON_FINITE = Pattern.compile("(?i)[-+]?(nan|inf|infinity)");
  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[ T](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(\\.\\d+)?)?"
              + " ?(Z|UTC|[-+]\\d\\d(?::?\\d\\d)?)?)?");

  Casts(Settings settings) {
    this(settings, settings.clusterZone);
  }

  /** Strings come back whole: see {@link #fits}. */
  @Nullable Object cast(@Nullable String text, Type type) {
    if (text == null) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN -> bool(text.trim());
      case TINYINT -> integer(text.trim(), 8);
      case SMALLINT -> integer(text.trim(), 16);
      case INT -> integer(text.trim(), 32);
      case BIGINT -> integer(text.trim(), 64);
      case LARGEINT -> integer(text.trim(), 128);
      case FLOAT -> floating(text.trim(), Float::valueOf);
      case DOUBLE -> floating(text.trim(), Double::valueOf);
      case DECIMAL -> decimal(text.trim(), type);
      case DATE -> {
        LocalDateTime time = time(text.trim(), 6);
        yield time == null ? null : time.toLocalDate();
      }
      case DATETIME -> time(text.trim(), type.scale());
      case CHAR, VARCHAR, STRING -> text;
      case JSON -> json(text);
      case VARIANT -> Objects.requireNonNullElse(json(text), text);
      case ARRAY, MAP, STRUCT -> new NestedLiteral(this).parse(text, type);
    };
  }

  boolean fits(String text, Type type) {
    int limit = type.kind() == Type.Kind.STRING ? settings.maxStringBytes : type.size();
    return !type.isText() || text.getBytes(UTF_8).length <= limit;
  }

  private static @Nullable Object bool(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "1", "true" -> true;
      case "0", "false" -> false;
      default -> null;
    };
  }

  private static @Nullable Object integer(String text, int bits) {
    if (!INTEGER.matcher(text).matches()) {
      return null;
    }
    BigInteger value = new BigInteger(text);
    if (value.bitLength() >= bits) {
      return null;
    }
    return bits > Long.SIZE ? value : Long.valueOf(value.longValue());
  }

  private @Nullable Number floating(String text, Function<String, Number> parser) {
    if (NUMBER.matcher(text).matches()) {
      Number value = parser.apply(text);
      return Double.isFinite(value.doubleValue()) ? value : null;
    } else if (!settings.nonFiniteFloats || !NON_FINITE.matcher(text).matches()) {
      return null;
    } else if (text.toLowerCase(Locale.ROOT).endsWith("nan")) {
      return parser.apply("NaN");
    }
    return parser.apply(text.startsWith("-") ? "-Infinity" : "Infinity");
  }

  private static @Nullable BigDecimal decimal(String text, Type type) {
    if (!NUMBER.matcher(text).matches()) {
      return null;
    }
    BigDecimal value = new BigDecimal(text).setScale(type.scale(), RoundingMode.HALF_UP);
    return value.precision() <= type.size() ? value : null;
  }

  private @Nullable LocalDateTime time(String text, int scale) {
    Matcher parts = TIME.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    try {
      BigDecimal fraction = new BigDecimal(Objects.requireNonNullElse(parts.group(7), "0"));
      LocalDateTime time =
          LocalDateTime.of(
                  part(parts, 1),
                  part(parts, 2),
                  part(parts, 3),
                  part(parts, 4),
                  part(parts, 5),
                  part(parts, 6))
              .plusNanos(
                  fraction.setScale(scale, RoundingMode.HALF_UP).movePointRight(9).longValue());
      if (parts.group(8) != null) {
        time = time.atZone(ZoneId.of(parts.group(8))).withZoneSameInstant(zone).toLocalDateTime();
      }
      boolean yearZeroLeapDay = time.toLocalDate().equals(LocalDate.of(0, 2, 29));
      return time.getYear() < 0 || time.getYear() > 9999 || yearZeroLeapDay ? null : time;
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static int part(Matcher parts, int group) {
    return Integer.parseInt(Objects.requireNonNullElse(parts.group(group), "0"));
  }

  private static @Nullable String json(String text) {
    try {
      JsonNode tree = Json.MAPPER.readTree(text);
      return tree.isMissingNode() ? null : Json.compact(tree);
    } catch (JsonProcessingException e) {
      return null;
    }
  }
}
